#pragma once

#include "capture/options.h"
#include "cli/check/choices.h"

namespace sonde::cli {

// Sets which of the programs that the command executes are followed.
void choose_children(capture::Options& options, const ChildChoices& children);

// Whether a program is followed. Its arguments start with its own name.
bool is_followed(const ChildChoices& children, const std::string& path,
                 const std::vector<std::string>& arguments);

}  // namespace sonde::cli
