#pragma once

#include <md5.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace sonde::push {

// 32 hexadecimal digits that name some bytes. They are no proof against a forger.
inline std::string digest_of(std::string_view bytes) {
    std::array<char, MD5_DIGEST_STRING_LENGTH> text{};
    return MD5Data(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(), text.data());
}

}  // namespace sonde::push
