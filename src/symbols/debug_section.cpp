#include "symbols/debug_section.h"

#define ZLIB_CONST
#include <libdeflate.h>
#include <sys/mman.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>

#include "base/mapping.h"

namespace sonde::symbols {
namespace {

constexpr uint32_t zstd_format = 2;  // ELFCOMPRESS_ZSTD, which glibc names from 2.37.
constexpr uint64_t step = 16 * 1024;

}  // namespace

struct DebugSection::Compressed {
    ~Compressed() { inflateEnd(&stream); }

    uint8_t* output() const { return reinterpret_cast<uint8_t*>(buffer.data()); }

    bool inflate_to(uint64_t end) {
        if (stream.state == nullptr) {
            stream.next_in = input.data;
            stream.avail_in = std::min<uint64_t>(input.size, UINT32_MAX);
            stream.next_out = output();
            if (inflateInit(&stream) != Z_OK) return false;
        }
        stream.avail_out = end - stream.total_out;
        return inflate(&stream, Z_SYNC_FLUSH) == Z_OK && stream.total_out == end;
    }

    bool decompress_all() const {
        ::madvise(buffer.data(), buffer.size(), MADV_HUGEPAGE);  // Page faults are a large share.
        if (format == zstd_format) {
            return ZSTD_decompress(output(), buffer.size(), input.data, input.size) ==
                   buffer.size();
        }
        const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)>
            inflater(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
        return inflater &&
               libdeflate_zlib_decompress(inflater.get(), input.data, input.size, output(),
                                          buffer.size(), nullptr) == LIBDEFLATE_SUCCESS;
    }

    Region input;
    uint32_t format = 0;
    base::Mapping buffer;
    z_stream stream{};
};

DebugSection::DebugSection(const ElfImage& image, std::string_view name) {
    if (const Elf64_Shdr* section = image.find_section(name)) {
        const Region bytes = image.contents(*section);
        is_damaged_ = bytes.size != section->sh_size;
        if ((section->sh_flags & SHF_COMPRESSED) == 0) {
            ready_ = {bytes.data, bytes.size, 0};
            size_ = bytes.size;
        } else {
            const auto header = read_at<Elf64_Chdr>(bytes, 0).value_or(Elf64_Chdr{});
            open_compressed(slice(bytes, sizeof header), header.ch_type, header.ch_size);
        }
        return;
    }
    constexpr std::string_view magic = "ZLIB";
    ByteReader old(image.section_contents(".z" + std::string(name.substr(1))));
    if (as_text(old.take(magic.size())) == magic) {
        const uint64_t size = __builtin_bswap64(old.read<uint64_t>());
        open_compressed(old.rest(), ELFCOMPRESS_ZLIB, size);
    }
}

DebugSection::~DebugSection() = default;

void DebugSection::open_compressed(Region input, uint32_t format, uint64_t size) {
    constexpr uint64_t highest_ratio = 32 * 1024;  // zstd's; zlib's is 1,032.
    compressed_ = std::make_unique<Compressed>();
    compressed_->input = input;
    compressed_->format = format;
    if ((format == ELFCOMPRESS_ZLIB || format == zstd_format) &&
        size / highest_ratio < input.size) {
        compressed_->buffer = base::Mapping(size, PROT_READ | PROT_WRITE,
                                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE);
    }
    ready_.data = compressed_->output();
    size_ = compressed_->buffer.size();
    if (!compressed_->buffer) is_damaged_ = true;
}

void DebugSection::decompress_to(uint64_t end) {
    // zlib can stop part of the way. libdeflate cannot, but is nearly three times as fast.
    const bool is_near_start = compressed_->format == ELFCOMPRESS_ZLIB &&
                               end + step < std::min<uint64_t>(size_ / 8, UINT32_MAX);
    if (is_near_start ? compressed_->inflate_to(end + step) : compressed_->decompress_all()) {
        ready_.size = is_near_start ? end + step : size_;
    } else {
        is_damaged_ = true;
        ready_.size = size_ = 0;
    }
}

Region DebugSection::read(uint64_t offset, uint64_t size) {
    if (offset >= size_) return {};
    const uint64_t end = offset + std::min(size, size_ - offset);
    if (end > ready_.size) decompress_to(end);
    return slice(ready_, offset, size);
}

std::string_view DebugSection::string_at(uint64_t offset) {
    constexpr uint64_t usual_limit = 1024;
    const std::string_view text = symbols::string_at(read(offset, usual_limit), 0);
    return text.data() != nullptr ? text : symbols::string_at(read(offset), 0);
}

}  // namespace sonde::symbols
