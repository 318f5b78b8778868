// A ptrace stop breaks off the system call that a thread waits in. Most calls then start again
// unnoticed, but not all.
#pragma once

#include "capture/process/wait_reasons.h"

namespace sonde::capture {

enum class StopEffect : uint8_t {
    none,
    restarts_timeout,
    may_cut_short,  // The call could return with only a part of its work done.
};

StopEffect effect_of_stop(pid_t tid, const Wait& wait);

inline bool could_be_cut_short(pid_t tid, const Wait& wait) {
    return effect_of_stop(tid, wait) == StopEffect::may_cut_short;
}

}  // namespace sonde::capture
