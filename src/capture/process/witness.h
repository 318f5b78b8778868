// Tells a signal that was sent to Sonde alone, and must be passed on, from one that was sent to its
// whole process group or control group, which the program has had already. Nothing in the signal
// says which, so a small child that nobody signals by name waits beside Sonde.
#pragma once

#include <sys/types.h>

#include "base/descriptor.h"

namespace sonde::capture {

class Witness {
public:
    // The signals in question must be blocked, and no other thread running.
    Witness();
    Witness(const Witness&) = delete;
    Witness& operator=(const Witness&) = delete;
    ~Witness();

    // Ask once for each signal that Sonde gets.
    bool also_got(int signal) const;

private:
    pid_t pid_ = -1;
    base::Descriptor channel_;
};

}  // namespace sonde::capture
