#pragma once

#include <string>

#include "cli/check/choices.h"

namespace sonde::cli {

// It starts as Valgrind's does, with the version whose options and output are followed.
std::string valgrind_version();

std::string valgrind_help(Tool tool);

}  // namespace sonde::cli
