#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "render/text.h"

namespace sonde::render {

// A few files as they would be typed, or else the first and the number of the others.
inline std::string describe_files(const std::vector<std::string>& files) {
    constexpr size_t most_listed = 8;
    if (files.size() <= most_listed) return format_command(files);
    return fmt::format("{} and {}", format_command({files.front()}),
                       format_plural(std::ssize(files) - 1, "other file"));
}

}  // namespace sonde::render
