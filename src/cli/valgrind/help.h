#pragma once

#include <string>

#include "cli/check/option_table.h"
#include "cli/help/manual.h"

namespace sonde::cli {

// It starts as Valgrind's does, with the version whose options and output are followed.
std::string valgrind_version();

// `sonde-valgrind`, with the options of these tools.
Command valgrind_command(Tools wanted);

}  // namespace sonde::cli
