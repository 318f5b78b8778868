#pragma once

#include <csignal>
#include <optional>

#include "base/descriptor.h"

namespace sonde::capture {

// Takes the signals that steer a recording through a descriptor. Make it before any thread starts.
class Signals {
public:
    struct Arrival {
        int number = 0;
        bool is_from_terminal = false;  // It went to the whole foreground process group.
    };

    Signals();
    Signals(const Signals&) = delete;
    Signals& operator=(const Signals&) = delete;
    ~Signals();

    int descriptor() const { return descriptor_.get(); }
    std::optional<Arrival> next();

    // In a forked child: puts everything back as Sonde inherited it.
    void restore() const;

private:
    sigset_t inherited_mask_{};
    struct sigaction inherited_child_action_ {};
    base::Descriptor descriptor_;
};

}  // namespace sonde::capture
