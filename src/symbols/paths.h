#pragma once

#include <string>
#include <string_view>

namespace sonde::symbols {

// Joins `path` to `directory` unless it is absolute, and removes "." and ".." by their text alone.
std::string join_path(std::string_view directory, std::string_view path);

}  // namespace sonde::symbols
