#include "capture/signals.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.h"

namespace sonde::capture {

Signals::Signals() {
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGCHLD);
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
    sigaddset(&mask, SIGPIPE);
    sigaddset(&mask, SIGXFSZ);
    sigprocmask(SIG_SETMASK, &mask, nullptr);
}

std::optional<Signals::Arrival> Signals::next() {
    signalfd_siginfo info{};
    if (read(descriptor_.get(), &info, sizeof info) != sizeof info) return std::nullopt;
    const auto number = static_cast<int>(info.ssi_signo);
    // A hang-up goes to a session's leader alone.
    const bool is_for_leader = number == SIGHUP && getsid(0) == getpid();
    return Arrival{number, info.ssi_code == SI_KERNEL && !is_for_leader};
}

void Signals::restore() const {
    sigaction(SIGCHLD, &inherited_child_action_, nullptr);
    sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
}

}  // namespace sonde::capture
