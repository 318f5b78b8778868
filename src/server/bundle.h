// What scripts/bundle made of viewer/.
#pragma once

#include <string_view>

namespace sonde::server {

std::string_view bundled_script();
std::string_view bundled_style();

}  // namespace sonde::server
