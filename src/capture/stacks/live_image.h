#pragma once

#include <array>
#include <map>

#include "capture/stacks/image.h"

namespace sonde::capture::stacks {

// What a stop told of a thread in a wait whose timeout that stop started again. While the thread is
// in the same wait it is not stopped again, or its timeout might never fire.
struct TimedWait {
    std::array<uint64_t, 16> place{};  // Its pc, its sp and the words there, with a return address.
    uint64_t frame_pointer = 0;
    uint64_t thread_pointer = 0;
};
using TimedWaits = std::map<pid_t, TimedWait>;

// Stops a process just long enough to copy its registers and stacks. Empty if it has ended. Throws
// base::Error if it may not be read.
std::optional<ProcessImage> take_image(pid_t pid, ModuleCatalog& catalog, TimedWaits& waits);

// Throws base::Error, with the cause and the remedy, unless its memory may be read.
void check_is_readable(pid_t pid);

}  // namespace sonde::capture::stacks
