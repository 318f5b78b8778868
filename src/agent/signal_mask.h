// The kernel's own mask, without glibc's care for its inner signals.
#pragma once

#include <csignal>
#include <cstdint>

#include "wire/system_call.h"

namespace sonde::agent {

// Both return the mask that the thread had.
inline uint64_t set_signal_mask(uint64_t mask) {
    uint64_t old = 0;
    wire::system_call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, &old, sizeof mask);
    return old;
}

inline uint64_t block_all_signals() { return set_signal_mask(~uint64_t{0}); }

}  // namespace sonde::agent
