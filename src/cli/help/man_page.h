#pragma once

#include <span>
#include <string>
#include <string_view>

#include "cli/help/manual.h"

namespace sonde::cli {

// A page of section 1, in the macros of man(7). `commands` are those that can follow this one, and
// `date` has the form 2030-01-31.
std::string man_page(const Command& command, std::span<const Command> commands,
                     std::string_view date);

}  // namespace sonde::cli
