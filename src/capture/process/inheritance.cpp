#include "capture/process/inheritance.h"

#include <fcntl.h>
#include <unistd.h>

#include "capture/process/proc.h"

namespace sonde::capture {
namespace {

void fill_standard_streams() {
    for (int number = 0; number <= STDERR_FILENO; ++number) {
        if (fcntl(number, F_GETFD) < 0) open("/dev/null", O_RDWR | O_CLOEXEC);
    }
}

}  // namespace

Inheritance::Inheritance() {
    fill_standard_streams();
    getrlimit(RLIMIT_NOFILE, &descriptor_limit_);
    const rlimit raised{descriptor_limit_.rlim_max, descriptor_limit_.rlim_max};
    setrlimit(RLIMIT_NOFILE, &raised);
}

void Inheritance::hand_over(const Signals& signals, std::string_view output) const {
    setrlimit(RLIMIT_NOFILE, &descriptor_limit_);
    signals.restore();
    if (output == "-") dup2(STDERR_FILENO, STDOUT_FILENO);
}

// Whatever Sonde opens itself is close-on-exec.
void Inheritance::let_go() {
    for (const int number : numbered_entries("/proc/self/fd")) {
        if (number != STDERR_FILENO && fcntl(number, F_GETFD) == 0) close(number);
    }
    fill_standard_streams();
}

}  // namespace sonde::capture
