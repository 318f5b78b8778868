#include "capture/process/signals.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/error.h"
#include "capture/clock.h"

namespace sonde::capture {

Signals::Signals() {
    sigset_t wanted;
    sigemptyset(&wanted);
    for (const int number :
         {SIGCHLD, SIGUSR1, SIGUSR2, SIGALRM, SIGRTMIN, SIGRTMIN + 1, SIGRTMIN + 2})
        sigaddset(&wanted, number);
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
        // As under nohup: what was ignored stays so.
        struct sigaction action {};
        sigaction(number, nullptr, &action);
        if (action.sa_handler != SIG_IGN) sigaddset(&wanted, number);
    }
    descriptor_ = base::Descriptor(signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK));
    if (!descriptor_) {
        throw base::Error("cannot wait for signals: " + base::describe_errno(errno),
                          base::status_recording_failed);
    }
    // A failed write then gives an error that can be explained.
    sigaddset(&wanted, SIGPIPE);
    sigaddset(&wanted, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &wanted, &inherited_mask_);
    // Where SIGCHLD is ignored, the kernel discards exit statuses.
    const struct sigaction usual {};
    sigaction(SIGCHLD, &usual, &inherited_child_action_);
}

// Ctrl-C works again while the summary is made.
Signals::~Signals() {
    while (next()) continue;
    sigset_t mask = inherited_mask_;
    for (const int number :
         {SIGPIPE, SIGXFSZ, SIGUSR1, SIGUSR2, SIGALRM, SIGRTMIN, SIGRTMIN + 1, SIGRTMIN + 2})
        sigaddset(&mask, number);
    sigprocmask(SIG_SETMASK, &mask, nullptr);
}

std::optional<Signals::Arrival> Signals::next() {
    signalfd_siginfo info{};
    if (read(descriptor_.get(), &info, sizeof info) != sizeof info) return std::nullopt;
    return Arrival{static_cast<int>(info.ssi_signo), static_cast<pid_t>(info.ssi_pid),
                   info.ssi_code == SI_KERNEL};
}

bool Signals::take_stop_request() {
    while (const auto arrival = next()) {
        if (arrival->asks_to_stop()) return true;
    }
    return false;
}

void Signals::wait(profile::Time limit, int other) const {
    std::array<pollfd, 2> wanted{{{descriptor_.get(), POLLIN, 0}, {other, POLLIN, 0}}};
    const timespec timeout = as_timespec(std::max<profile::Time>(limit, 0));
    ppoll(wanted.data(), wanted.size(), &timeout, nullptr);
}

void Signals::restore() const {
    sigaction(SIGCHLD, &inherited_child_action_, nullptr);
    sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
}

}  // namespace sonde::capture
