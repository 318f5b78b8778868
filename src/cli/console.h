// The standard streams. Colour, the window's width and a pager are for terminals only.
#pragma once

#include <string_view>

#include "render/terminal.h"

namespace sonde::cli {

render::Terminal terminal_of(int descriptor);

// To standard output. Throws base::Error if it cannot be written.
void print(std::string_view text);
// The same, but through the user's pager if it is taller than their terminal.
void print_paged(std::string_view text);

// To standard error, where a failure has nowhere to be told.
void print_note(std::string_view text);
void print_error(std::string_view message);

}  // namespace sonde::cli
