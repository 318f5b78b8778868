#include "formats/lsan_suppressions.h"

#include <algorithm>

#include "base/error.h"

namespace sonde::formats {
namespace {

std::string_view trimmed(std::string_view text) {
    constexpr std::string_view blanks = " \t\r";
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

}  // namespace

std::vector<std::string> parse_lsan_suppressions(std::string_view text, const std::string& path) {
    constexpr std::string_view prefix = "leak:";
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    constexpr size_t most_quoted = 60;
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    std::vector<std::string> patterns;
    for (size_t number = 1; !text.empty(); ++number) {
        const size_t size = std::min(text.find('\n'), text.size());
        const std::string_view line = trimmed(text.substr(0, size));
        text.remove_prefix(std::min(size + 1, text.size()));
        if (line.empty() || line.starts_with('#')) continue;
        if (!line.starts_with(prefix) || line == prefix) {
            base::fail("{}:{}: expected leak:PATTERN, as for LeakSanitizer, not '{}'{}", path,
                       number, line.substr(0, std::min(most_quoted, line.find('\0'))),
                       line == "{" ? ". That is Valgrind's format." : "");
        }
        patterns.emplace_back(line.substr(prefix.size()));
    }
    return patterns;
}

}  // namespace sonde::formats
