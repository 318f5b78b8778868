// What is said of each command beside its flags. Text in backquotes is to be typed.
#pragma once

#include <string_view>
#include <vector>

#include "cli/help/manual.h"

namespace sonde::cli {

struct Explained {
    std::string_view term;
    std::string_view text;
};

struct Guide {
    std::string_view title;                // The command's.
    std::string_view heading;              // Its place in the list of commands.
    std::vector<std::string_view> usages;  // What follows the title.
    std::vector<std::string_view> about;   // Paragraphs. The help has only the first.
    std::vector<Explained> examples;       // Command lines of at most 78 columns. A test runs them.
    std::vector<Explained> statuses;
    std::vector<std::string_view> see_also;  // Man pages of section 1.
};

// Throws std::logic_error for a command that has none, which stops the build.
const Guide& guide_to(const Command& command);

}  // namespace sonde::cli
