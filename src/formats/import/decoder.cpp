#include "formats/import/decoder.h"

#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include <new>

namespace sonde::formats {
namespace {

// zlib, bzip2 and xz give their streams the same four fields.
template <class Stream, class Step>
auto step_stream(Stream& stream, std::string_view& in, std::span<char>& out, Step step) {
    stream.next_in = reinterpret_cast<decltype(stream.next_in)>(const_cast<char*>(in.data()));
    stream.avail_in = in.size();
    stream.next_out = reinterpret_cast<decltype(stream.next_out)>(out.data());
    stream.avail_out = out.size();
    const auto result = step();
    in.remove_prefix(in.size() - stream.avail_in);
    out = out.last(stream.avail_out);
    return result;
}

class GzipDecoder final : public Decoder {
public:
    GzipDecoder() {
        constexpr int gzip_wrapper = 16;
        if (inflateInit2(&stream_, MAX_WBITS + gzip_wrapper) != Z_OK) throw std::bad_alloc();
    }
    ~GzipDecoder() override { inflateEnd(&stream_); }

    std::string_view format() const override { return "gzip"; }
    Status decode(std::string_view& in, std::span<char>& out) override {
        const int result = step_stream(stream_, in, out, [&] { return inflate(&stream_, 0); });
        if (result == Z_STREAM_END) return Status::ended;
        return result == Z_OK || result == Z_BUF_ERROR ? Status::more : Status::damaged;
    }

private:
    z_stream stream_{};
};

class Bzip2Decoder final : public Decoder {
public:
    Bzip2Decoder() {
        if (BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) throw std::bad_alloc();
    }
    ~Bzip2Decoder() override { BZ2_bzDecompressEnd(&stream_); }

    std::string_view format() const override { return "bzip2"; }
    Status decode(std::string_view& in, std::span<char>& out) override {
        const int result =
            step_stream(stream_, in, out, [&] { return BZ2_bzDecompress(&stream_); });
        if (result == BZ_STREAM_END) return Status::ended;
        return result == BZ_OK ? Status::more : Status::damaged;
    }

private:
    bz_stream stream_{};
};

class XzDecoder final : public Decoder {
public:
    XzDecoder() {
        constexpr uint64_t most_memory = uint64_t{2} << 30;  // `xz -9` needs 65 MiB.
        if (lzma_stream_decoder(&stream_, most_memory, 0) != LZMA_OK) throw std::bad_alloc();
    }
    ~XzDecoder() override { lzma_end(&stream_); }

    std::string_view format() const override { return "xz"; }
    Status decode(std::string_view& in, std::span<char>& out) override {
        const lzma_ret result =
            step_stream(stream_, in, out, [&] { return lzma_code(&stream_, LZMA_RUN); });
        if (result == LZMA_STREAM_END) return Status::ended;
        return result == LZMA_OK || result == LZMA_BUF_ERROR ? Status::more : Status::damaged;
    }

private:
    lzma_stream stream_{};
};

class ZstdDecoder final : public Decoder {
public:
    ZstdDecoder() {
        if (!context_) throw std::bad_alloc();
        constexpr int largest_window = 31;  // As `zstd --long=31` writes.
        ZSTD_DCtx_setParameter(context_, ZSTD_d_windowLogMax, largest_window);
    }
    ~ZstdDecoder() override { ZSTD_freeDCtx(context_); }

    std::string_view format() const override { return "zstd"; }
    Status decode(std::string_view& in, std::span<char>& out) override {
        ZSTD_inBuffer from{in.data(), in.size(), 0};
        ZSTD_outBuffer to{out.data(), out.size(), 0};
        const size_t result = ZSTD_decompressStream(context_, &to, &from);
        in.remove_prefix(from.pos);
        out = out.subspan(to.pos);
        if (ZSTD_isError(result)) return Status::damaged;
        return result == 0 ? Status::ended : Status::more;
    }

private:
    ZSTD_DCtx* context_ = ZSTD_createDCtx();
};

// pzstd starts each frame with a skippable one.
bool starts_zstd(std::string_view start) {
    return start.starts_with("\x28\xb5\x2f\xfd") ||
           (start.size() >= 4 && (start[0] & 0xf0) == 0x50 && start.substr(1, 3) == "\x2a\x4d\x18");
}

// "BZh" alone could be text. After the level comes the magic of a block, or of the end.
bool starts_bzip2(std::string_view start) {
    return start.size() >= compression_magic_size && start.starts_with("BZh") &&
           (start.substr(4, 6) == "1AY&SY" || start.substr(4, 6) == "\x17\x72\x45\x38\x50\x90");
}

}  // namespace

std::unique_ptr<Decoder> make_decoder(std::string_view start) {
    if (start.starts_with("\x1f\x8b")) return std::make_unique<GzipDecoder>();
    if (start.starts_with("\3757zXZ")) return std::make_unique<XzDecoder>();
    if (starts_zstd(start)) return std::make_unique<ZstdDecoder>();
    if (starts_bzip2(start)) return std::make_unique<Bzip2Decoder>();
    return nullptr;
}

}  // namespace sonde::formats
