#pragma once

#include <string>

#include "capture/record.h"

namespace sonde::cli {

// Prints a finished recording's summary on standard error, or only its warnings when quiet.
// Throws base::Error if the file cannot be read.
void print_after_recording(const std::string& path, bool quiet);

// Does that for a run that has ended, and returns its exit status. Throws base::Error.
int finish_recording(const capture::Outcome& outcome, bool quiet);

}  // namespace sonde::cli
