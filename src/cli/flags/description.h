#pragma once

#include <CLI/CLI.hpp>

#include "cli/help/manual.h"

namespace sonde::cli {

// Reads the manual from the definitions. It leaves out a flag that has no heading.
Manual manual_of(const CLI::App& app);

}  // namespace sonde::cli
