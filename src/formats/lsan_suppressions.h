#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sonde::formats {

// The patterns of a LeakSanitizer suppression file: lines of "leak:PATTERN", among blank ones and
// comments. Throws base::Error, naming `path` and the line, for any other.
std::vector<std::string> parse_lsan_suppressions(std::string_view text, const std::string& path);

}  // namespace sonde::formats
