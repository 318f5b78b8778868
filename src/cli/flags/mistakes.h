// Says what was probably meant. Each of these throws base::Error.
#pragma once

#include "cli/flags/words.h"

namespace sonde::cli {

[[noreturn]] void refuse_command(const CLI::App& app, const std::string& word);

// For a flag that the command does not have, a missing value, or a second one. CLI11 would refuse
// most of these too, but in its own terms.
void refuse_mistakes(const CLI::App& command, const TypedWords& typed);

}  // namespace sonde::cli
