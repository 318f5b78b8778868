#pragma once

#include "tui/screen.h"
#include "tui/session.h"

namespace sonde::tui {

// Browses from a view, which may be empty, until the user quits. Returns false if the terminal went
// away instead. Throws base::Error, before the screen opens, if that view cannot be shown.
bool run(Screen& screen, Subject subject, std::string_view view);

}  // namespace sonde::tui
