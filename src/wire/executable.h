// Looks at a program before it runs. A preloaded library is fatal to a musl program, makes a 32-bit
// loader complain, and leaves its variables in a static program's sight.
#pragma once

#include <span>

#include "wire/preload.h"

namespace sonde::wire {

// What would keep the agent out of the program at `path`, following "#!" lines. A file that cannot
// be read gets the benefit of the doubt. `directory` is as for openat.
Obstacle inspect_executable(int directory, const char* path);

// The file that execvp would run: `name` itself if it has a slash, else one in `search_path`,
// written to `buffer`, else null.
const char* find_executable(const char* name, const char* search_path, std::span<char> buffer);

}  // namespace sonde::wire
