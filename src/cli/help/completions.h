// Each shell's script is its file in this folder, with the manual's tables in place of its marker.
#pragma once

#include <string>
#include <string_view>

#include "cli/choice.h"
#include "cli/help/manual.h"

namespace sonde::cli {

Words shell_names();

// It serves both `sonde` and `sonde-valgrind`. Throws base::Error for an unknown shell.
std::string completion_script(std::string_view shell, const Manual& manual);

}  // namespace sonde::cli
