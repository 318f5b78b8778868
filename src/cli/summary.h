#pragma once

#include <string>

namespace sonde::cli {

// Prints a finished recording's summary on standard error, or only its warnings when quiet.
// Throws base::Error if the file cannot be read.
void print_after_recording(const std::string& path, bool quiet);

}  // namespace sonde::cli
