// The environment variables and the files that each command uses.
#pragma once

#include <vector>

#include "cli/help/guides.h"

namespace sonde::cli {

// `sonde` itself has those of all its commands.
std::vector<Explained> variables_of(const Command& command);
std::vector<Explained> files_of(const Command& command);

}  // namespace sonde::cli
