#pragma once

#include <span>
#include <string>

#include "cli/help/manual.h"
#include "render/terminal.h"

namespace sonde::cli {

// What --help prints, from 80 to 100 columns wide. `commands` are those that can follow this one.
std::string help_text(const Command& command, std::span<const Command> commands,
                      render::Terminal terminal);

}  // namespace sonde::cli
