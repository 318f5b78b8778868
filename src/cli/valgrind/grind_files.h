// The files and the summaries of Callgrind and Cachegrind, by process, dump and thread.
#pragma once

#include "cli/input.h"
#include "cli/valgrind/profile_files.h"

namespace sonde::cli {

// Throws base::Error if nothing was counted.
void write_grind_files(const Choices& choices, const Input& input, ProfileFiles& files,
                       Voice& voice);

}  // namespace sonde::cli
