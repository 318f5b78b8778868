#include "cli/check/file_pattern.h"

#include <cstdlib>

#include "base/error.h"

namespace sonde::cli {

FilePattern::FilePattern(std::string_view option, std::string_view pattern) {
    std::string_view rest = pattern;
    // A shell leaves this alone after an option's "=".
    if (const char* home = std::getenv("HOME"); home && rest.starts_with("~/")) {
        texts_.back() = home;
        rest.remove_prefix(1);
    }
    while (!rest.empty()) {
        size_t length = 2;
        if (rest[0] != '%' || rest.starts_with("%%")) {
            texts_.back() += rest[0];
            length = rest[0] == '%' ? 2 : 1;
        } else if (rest.starts_with("%p") || rest.starts_with("%n")) {
            marks_ += rest[1];
            texts_.emplace_back();
        } else if (rest.starts_with("%q{") && rest.find('}') != rest.npos) {
            length = rest.find('}') + 1;
            const std::string name(rest.substr(3, length - 4));
            const char* value = std::getenv(name.c_str());
            if (!value) base::fail("{}={}: the variable {} is not set", option, pattern, name);
            texts_.back() += value;
            variables_.emplace_back(name, value);
        } else {
            base::fail("{}={}: % must be followed by p, n, q{{VAR}} or %", option, pattern);
        }
        rest.remove_prefix(length);
    }
}

std::string FilePattern::path(uint32_t pid, size_t number) const {
    std::string path = texts_[0];
    for (size_t i = 0; i < marks_.size(); ++i) {
        path += std::to_string(marks_[i] == 'p' ? pid : number) + texts_[i + 1];
    }
    return path;
}

}  // namespace sonde::cli
