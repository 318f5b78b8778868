// A file's name as Valgrind's options give it: %p is the process id, %n the file's number from 1,
// %q{VAR} a variable's value, and %% a percent sign.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace sonde::cli {

class FilePattern {
public:
    using Variables = std::vector<std::pair<std::string, std::string>>;

    // Throws base::Error, naming the option, for a bad pattern or a variable that is not set.
    FilePattern(std::string_view option, std::string_view pattern);

    bool is_per_process() const { return !marks_.empty(); }
    const Variables& variables() const { return variables_; }
    std::string path(uint32_t pid, size_t number) const;

private:
    std::vector<std::string> texts_ = {""};  // Before, between and after the marks.
    std::string marks_;                      // Each is 'p' or 'n'.
    Variables variables_;
};

}  // namespace sonde::cli
