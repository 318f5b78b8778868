#pragma once

#include "capture/stacks/image.h"

namespace sonde::capture::stacks {

// Stops a process just long enough to copy its registers and stacks. Empty if it has ended. Throws
// base::Error if it may not be read.
std::optional<ProcessImage> take_image(pid_t pid, ModuleCatalog& catalog);

// A thread that has not exited, or 0. /proc shows no memory through one that has.
pid_t find_living_thread(pid_t pid);

[[noreturn]] void fail_to_attach(pid_t pid);

}  // namespace sonde::capture::stacks
