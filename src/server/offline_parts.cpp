#include "server/offline_parts.h"

#include <libdeflate.h>

#include <memory>
#include <new>

#include "base/base64.h"

namespace sonde::server {
namespace {

std::string gzip_part(std::string_view bytes) {
    constexpr int level = 6;  // The highest levels save a few percent, in several times the time.
    const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor(
        libdeflate_alloc_compressor(level), libdeflate_free_compressor);
    if (!compressor) throw std::bad_alloc();
    std::string packed(libdeflate_gzip_compress_bound(compressor.get(), bytes.size()), '\0');
    packed.resize(libdeflate_gzip_compress(compressor.get(), bytes.data(), bytes.size(),
                                           packed.data(), packed.size()));
    return packed;
}

}  // namespace

void PageData::add(std::string_view name, std::string_view reply) {
    html_ += R"(<script type="application/octet-stream" id="part:)";
    html_ += name;
    html_ += "\">";
    html_ += base::to_base64(gzip_part(reply));
    html_ += "</script>\n";
}

// The first byte has the sign and 6 bits, and the others 7. A top bit says that more follow.
void Packed::add_number(int64_t number) {
    const uint64_t size = number < 0 ? -static_cast<uint64_t>(number) : number;
    uint8_t byte = (size & 0x3f) << 1 | (number < 0 ? 1 : 0);
    for (uint64_t rest = size >> 6; rest != 0; rest >>= 7) {
        bytes_.push_back(byte | 0x80);
        byte = rest & 0x7f;
    }
    bytes_.push_back(byte);
}

}  // namespace sonde::server
