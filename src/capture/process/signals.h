#pragma once

#include <csignal>
#include <optional>

#include "base/descriptor.h"
#include "profile/ids.h"

namespace sonde::capture {

// Takes the signals that steer a recording through a descriptor. Make it before any thread starts.
class Signals {
public:
    struct Arrival {
        int number = 0;
        pid_t sender = 0;
        bool is_from_terminal = false;

        bool asks_to_stop() const {
            return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
        }
        // SIGUSR1 and SIGUSR2 belong to the program.
        bool asks_for_scan() const { return number == SIGRTMIN; }
        bool asks_to_pause() const { return number == SIGRTMIN + 1; }
        bool is_for_recorder() const { return number >= SIGRTMIN && number <= SIGRTMIN + 2; }
    };

    Signals();
    Signals(const Signals&) = delete;
    Signals& operator=(const Signals&) = delete;
    ~Signals();

    int descriptor() const { return descriptor_.get(); }
    std::optional<Arrival> next();
    // Drops those that have come, up to the first that asks to stop. False if none does.
    bool take_stop_request();

    // Sleeps until one comes, or `other` is a descriptor that can be read.
    void wait(profile::Time limit, int other = -1) const;

    // In a forked child: puts everything back as Sonde inherited it.
    void restore() const;

private:
    sigset_t inherited_mask_{};
    struct sigaction inherited_child_action_ {};
    base::Descriptor descriptor_;
};

}  // namespace sonde::capture
