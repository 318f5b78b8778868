#include "base/base64.h"

#include <cstdint>

namespace sonde::base {

std::string to_base64(std::string_view bytes) {
    constexpr std::string_view letters =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::string text;
    text.reserve(bytes.size() / 3 * 4 + 4);
    for (size_t at = 0; at < bytes.size(); at += 3) {
        const std::string_view group = bytes.substr(at, 3);
        uint32_t bits = 0;
        for (size_t i = 0; i < group.size(); ++i) {
            bits |= uint32_t{static_cast<uint8_t>(group[i])} << (16 - 8 * i);
        }
        for (size_t i = 0; i < 4; ++i) {
            text += i <= group.size() ? letters[bits >> (18 - 6 * i) & 0x3f] : '=';
        }
    }
    return text;
}

}  // namespace sonde::base
