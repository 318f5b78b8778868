#include "cli/check/children.h"

#include <fnmatch.h>

#include <algorithm>

namespace sonde::cli {
namespace {

// Only * and ? are special.
bool matches_a_skip(const std::vector<std::string>& patterns, const std::string& text) {
    return std::ranges::any_of(patterns, [&](const std::string& pattern) {
        std::string escaped;
        for (const char letter : pattern) {
            if (letter == '[' || letter == '\\') escaped += '\\';
            escaped += letter;
        }
        return fnmatch(escaped.c_str(), text.c_str(), 0) == 0;
    });
}

}  // namespace

bool is_followed(const ChildChoices& children, const std::string& path,
                 const std::vector<std::string>& arguments) {
    if (!children.follows_exec || matches_a_skip(children.skipped_programs, path)) return false;
    for (size_t i = 1; i < arguments.size(); ++i) {
        if (matches_a_skip(children.skipped_arguments, arguments[i])) return false;
    }
    return true;
}

void choose_children(capture::Options& options, const ChildChoices& children) {
    const bool follows_all = children.follows_exec && children.skipped_programs.empty() &&
                             children.skipped_arguments.empty();
    if (!follows_all) options.follows_exec = std::bind_front(is_followed, children);
}

}  // namespace sonde::cli
