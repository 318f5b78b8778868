// The files in this executable's lib/sonde, wherever the two have been moved.
#pragma once

#include <string>
#include <string_view>

namespace sonde::base {

std::string own_file_path(std::string_view name);

// Loads one of those libraries for good. Throws base::Error, which ends with `remedy`.
void* load_own_function(std::string_view library, const char* function, std::string_view remedy);

}  // namespace sonde::base
