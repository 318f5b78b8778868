// The four compression libraries behind one streaming interface.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

namespace sonde::formats {

// Decodes one member of a stream. Others may follow it, and each takes a new decoder.
class Decoder {
public:
    enum class Status { more, ended, damaged };

    Decoder() = default;
    Decoder(const Decoder&) = delete;
    Decoder& operator=(const Decoder&) = delete;
    virtual ~Decoder() = default;

    virtual std::string_view format() const = 0;
    // Drops from the front of `in` what it took, and from that of `out` what it filled.
    virtual Status decode(std::string_view& in, std::span<char>& out) = 0;
};

inline constexpr size_t compression_magic_size = 10;

// For the stream that starts with these bytes. Null if they are not compressed.
std::unique_ptr<Decoder> make_decoder(std::string_view start);

}  // namespace sonde::formats
