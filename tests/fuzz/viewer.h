#pragma once

#include <string>

#include "cli/input.h"
#include "fuzz/choices.h"

namespace sonde::fuzz {

// Asks the viewer some of its questions about a file, and exports the page.
void show_in_viewer(const std::string& path, const cli::InputOptions& options, Choices& choices);

}  // namespace sonde::fuzz
