#pragma once

#include <string>
#include <string_view>

namespace sonde::base {

// With the standard alphabet and padding (RFC 4648).
std::string to_base64(std::string_view bytes);

}  // namespace sonde::base
