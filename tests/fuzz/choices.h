// Making every view of every input would leave little time for the parsers. So a hash of the input
// chooses a few, and the same input always has the same.
#pragma once

#include <zlib.h>

#include <random>
#include <span>
#include <string_view>

namespace sonde::fuzz {

class Choices {
public:
    static inline bool takes_every_view = false;

    explicit Choices(std::string_view bytes)
        : random_(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size())) {}

    uint32_t below(size_t count) { return random_() / 256 % count; }
    bool one_in(size_t count) { return below(count) == 0; }

    // These two are for views.
    bool now_and_then(size_t count) { return takes_every_view || one_in(count); }
    std::span<const char* const> some_of(std::span<const char* const> names) {
        return takes_every_view ? names : names.subspan(below(names.size()), 1);
    }

private:
    std::minstd_rand random_;
};

}  // namespace sonde::fuzz
