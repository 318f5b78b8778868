// The descriptors and limits that Sonde inherits. They are the program's, which must find them as
// it would have without Sonde.
#pragma once

#include <sys/resource.h>

namespace sonde::capture {

class Inheritance {
public:
    // Makes the process fit to record: no file can land on a closed standard stream, and there are
    // descriptors enough for every CPU and module.
    Inheritance();

    // In a forked child.
    void restore() const;

    // Closes all but standard error, so that a pipe ends when the program closes it.
    static void let_go();

private:
    rlimit descriptor_limit_{};
};

}  // namespace sonde::capture
