// The descriptors and limits that Sonde inherits. They are the program's, which must find them as
// it would have without Sonde.
#pragma once

#include <sys/resource.h>

#include <string_view>

#include "capture/process/signals.h"

namespace sonde::capture {

class Inheritance {
public:
    // Makes the process fit to record: no file can land on a closed standard stream, and there are
    // descriptors enough for every CPU and module.
    Inheritance();

    // In the child that will run the program. If the recording's `output` is standard output, the
    // program's goes to standard error.
    void hand_over(const Signals& signals, std::string_view output = {}) const;

    // Closes all but standard error, so that a pipe ends when the program closes it.
    static void let_go();

private:
    rlimit descriptor_limit_{};
};

}  // namespace sonde::capture
