// The outer layer of a recording: its header, and chunks that are checksummed and compressed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace sonde::store {

// As in PNG, the first byte and the line ending show up a transfer that took the file for text.
inline constexpr std::string_view magic = "\x89SONDE\r\n";
inline constexpr uint16_t major_version = 1;  // Raised when an older reader would be wrong.
inline constexpr uint16_t minor_version = 3;
inline constexpr uint16_t counted_major_version = 2;  // Only counted recordings need it.
inline constexpr size_t file_header_size = 16;
inline constexpr size_t chunk_header_size = 16;
inline constexpr size_t max_message_size = size_t{64} << 20;

enum class ChunkKind : uint32_t {
    rows = 1,       // Rows of a batch that goes on in a later chunk.
    last_rows = 2,  // The rest of a batch.
    end = 3,        // The recorder finished.
};

// Bytes that no writer could have written. The text is a clause.
class Damage : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

std::string file_header(uint16_t major = major_version, uint16_t minor = minor_version);

// Throws base::Error, naming `path`, unless `file` starts with a header that this version can read.
void check_file_header(std::string_view file, const std::string& path);

struct Chunk {
    ChunkKind kind{};
    uint32_t message_size = 0;
    std::string_view payload;

    size_t size() const { return chunk_header_size + payload.size(); }
};

// The chunk at the start of `bytes`, or nothing if they end inside it. Throws Damage.
std::optional<Chunk> parse_chunk(std::string_view bytes);

class ChunkPacker {
public:
    ChunkPacker();

    // The chunk that holds a message. It is valid until the next call. Compression starts a new
    // block at each of the rising offsets in `block_ends`.
    std::string_view pack(ChunkKind kind, std::string_view message,
                          std::span<const size_t> block_ends = {});

private:
    void compress(std::string_view bytes, bool is_last);

    std::unique_ptr<ZSTD_CCtx_s, size_t (*)(ZSTD_CCtx_s*)> context_;
    std::string chunk_;
};

class ChunkUnpacker {
public:
    ChunkUnpacker();

    // A chunk's message. It is valid until the next call. Throws Damage.
    std::string_view unpack(const Chunk& chunk);

private:
    std::unique_ptr<ZSTD_DCtx_s, size_t (*)(ZSTD_DCtx_s*)> context_;
    std::string message_;
};

}  // namespace sonde::store
