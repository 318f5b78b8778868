#pragma once

#include <signal.h>

#include <utility>
#include <vector>

namespace sonde::tui {

// While it lives, a signal that ends the process first puts the terminal back as it was, even in
// the midst of a long computation. There can be only one.
class TerminalGuard {
public:
    // Make it after `setupterm`, and before ncurses changes the terminal or installs handlers.
    explicit TerminalGuard(int descriptor);
    TerminalGuard(const TerminalGuard&) = delete;
    TerminalGuard& operator=(const TerminalGuard&) = delete;
    ~TerminalGuard();

    // Ctrl-Z and the signals that tell of a new size or of a return from the background are
    // blocked, but for this mask. So none can come between a look at them and the wait after it.
    const sigset_t& waiting_mask() const { return old_mask_; }
    // Whether the process was stopped since the last call, so that others may have drawn.
    static bool take_continued();
    // If Ctrl-Z was pressed, calls `leave` and stops the process until it is continued. The handler
    // that ncurses has for this loses a Ctrl-Z that comes while it draws.
    static void stop_if_asked(int (*leave)());

private:
    void handle(int number, void (*handler)(int), int flags);

    std::vector<std::pair<int, struct sigaction>> old_actions_;
    sigset_t old_mask_{};
};

}  // namespace sonde::tui
