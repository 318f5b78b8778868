#include "store/chunk.h"

#include <zlib.h>
#include <zstd.h>

#include <array>
#include <bit>
#include <cstring>
#include <new>

#include "base/error.h"

namespace sonde::store {
namespace {

static_assert(std::endian::native == std::endian::little, "headers are copied as they are");

struct FileHeader {
    std::array<char, magic.size()> signature;
    uint16_t major;
    uint16_t minor;
    uint32_t checksum;
};
static_assert(sizeof(FileHeader) == file_header_size);

struct ChunkHeader {
    ChunkKind kind;
    uint32_t payload_size;
    uint32_t message_size;
    uint32_t checksum;
};
static_assert(sizeof(ChunkHeader) == chunk_header_size);

constexpr int compression_level = 1;

// The CRC-32 of a header's other fields, and of what follows it.
template <class Header>
uint32_t checksum(const Header& header, std::string_view payload = "") {
    const uLong start =
        crc32_z(0, reinterpret_cast<const Bytef*>(&header), offsetof(Header, checksum));
    return crc32_z(start, reinterpret_cast<const Bytef*>(payload.data()), payload.size());
}

template <class Header>
Header read_header(std::string_view bytes) {
    Header header{};
    std::memcpy(&header, bytes.data(), sizeof header);
    return header;
}

}  // namespace

std::string file_header(uint16_t major, uint16_t minor) {
    FileHeader header{.major = major, .minor = minor};
    magic.copy(header.signature.data(), magic.size());
    header.checksum = checksum(header);
    return {reinterpret_cast<const char*>(&header), sizeof header};
}

void check_file_header(std::string_view file, const std::string& path) {
    if (file.empty()) base::fail("{} is empty", path);
    if (!magic.starts_with(file.substr(0, magic.size()))) {
        base::fail("{} is not a Sonde recording", path);
    }
    if (file.size() < file_header_size) base::fail("{} is cut short inside its header", path);
    const auto header = read_header<FileHeader>(file);
    if (header.checksum != checksum(header) || header.major == 0) {
        base::fail("{} has a damaged header", path);
    }
    if (header.major > counted_major_version) {
        base::fail(
            "{} has format version {}.{}, and this Sonde reads up to {}.x: use a newer Sonde", path,
            header.major, header.minor, counted_major_version);
    }
}

std::optional<Chunk> parse_chunk(std::string_view bytes) {
    if (bytes.size() < chunk_header_size) return std::nullopt;
    const auto header = read_header<ChunkHeader>(bytes);
    if (header.message_size > max_message_size ||
        header.payload_size > ZSTD_compressBound(max_message_size)) {
        throw Damage("a chunk is larger than the format allows");
    }
    const std::string_view payload = bytes.substr(chunk_header_size, header.payload_size);
    if (payload.size() < header.payload_size) return std::nullopt;
    if (header.checksum != checksum(header, payload)) throw Damage("a checksum does not match");
    return Chunk{header.kind, header.message_size, payload};
}

ChunkPacker::ChunkPacker() : context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
    if (!context_) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, compression_level);
}

std::string_view ChunkPacker::pack(ChunkKind kind, std::string_view message,
                                   std::span<const size_t> block_ends) {
    chunk_.resize(chunk_header_size);
    if (!message.empty()) {
        ZSTD_CCtx_setPledgedSrcSize(context_.get(), message.size());
        size_t start = 0;
        for (const size_t end : block_ends) {
            compress(message.substr(start, end - start), false);
            start = end;
        }
        compress(message.substr(start), true);
    }
    const std::string_view payload = std::string_view(chunk_).substr(chunk_header_size);
    ChunkHeader header{kind, static_cast<uint32_t>(payload.size()),
                       static_cast<uint32_t>(message.size())};
    header.checksum = checksum(header, payload);
    std::memcpy(chunk_.data(), &header, sizeof header);
    return chunk_;
}

void ChunkPacker::compress(std::string_view bytes, bool is_last) {
    ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
    for (size_t unwritten = 1; unwritten != 0;) {
        const size_t filled = chunk_.size();
        chunk_.resize(filled + ZSTD_compressBound(bytes.size()));
        ZSTD_outBuffer output{chunk_.data(), chunk_.size(), filled};
        unwritten = ZSTD_compressStream2(context_.get(), &output, &input,
                                         is_last ? ZSTD_e_end : ZSTD_e_flush);
        if (ZSTD_isError(unwritten) != 0) {
            throw base::Error(
                fmt::format("cannot compress the recording: {}", ZSTD_getErrorName(unwritten)),
                base::status_recording_failed);
        }
        chunk_.resize(output.pos);
    }
}

ChunkUnpacker::ChunkUnpacker() : context_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
    if (!context_) throw std::bad_alloc();
}

std::string_view ChunkUnpacker::unpack(const Chunk& chunk) {
    if (message_.size() < chunk.message_size) message_.resize(chunk.message_size);
    const size_t size = ZSTD_decompressDCtx(context_.get(), message_.data(), chunk.message_size,
                                            chunk.payload.data(), chunk.payload.size());
    if (ZSTD_isError(size) != 0) {
        throw Damage(fmt::format("a chunk does not decompress ({})", ZSTD_getErrorName(size)));
    }
    if (size != chunk.message_size) throw Damage("a chunk is shorter than its header says");
    return {message_.data(), size};
}

}  // namespace sonde::store
