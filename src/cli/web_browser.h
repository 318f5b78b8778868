#pragma once

#include <string>

namespace sonde::cli {

bool has_display();

// Waits for xdg-open, and says so if it fails.
void open_browser(std::string address);

}  // namespace sonde::cli
