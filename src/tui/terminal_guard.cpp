#include "tui/terminal_guard.h"

#include <termios.h>
#include <unistd.h>

#include <array>
#include <tuple>

// Last, since it makes macros of common words.
#include <term.h>

namespace sonde::tui {
namespace {

// Made ready beforehand, as a handler cannot call ncurses.
struct Undoing {
    int descriptor = -1;
    termios modes{};
    std::array<char, 256> text{};
    size_t size = 0;
};

Undoing undoing;
volatile sig_atomic_t has_continued = 0;
volatile sig_atomic_t is_asked_to_stop = 0;

int add_to_undoing(int byte) {
    if (undoing.size < undoing.text.size()) undoing.text[undoing.size++] = static_cast<char>(byte);
    return byte;
}

void undo_and_end(int number) {
    // A job in the background gave the terminal back when it stopped.
    const pid_t foreground = tcgetpgrp(undoing.descriptor);
    if (foreground <= 0 || foreground == getpgrp()) {
        tcsetattr(undoing.descriptor, TCSANOW, &undoing.modes);
        std::ignore = write(undoing.descriptor, undoing.text.data(), undoing.size);
    }
    raise(number);
}

void note_signal(int number) {
    if (number == SIGCONT) has_continued = 1;
    if (number == SIGTSTP) is_asked_to_stop = 1;
}

}  // namespace

TerminalGuard::TerminalGuard(int descriptor) {
    undoing = {descriptor};
    tcgetattr(descriptor, &undoing.modes);
    add_to_undoing('\x18');  // CAN ends a sequence that was half written.
    for (const char* text : {exit_attribute_mode, cursor_normal, keypad_local, exit_ca_mode}) {
        if (text != nullptr) tputs(text, 1, add_to_undoing);
    }
    for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGALRM, SIGUSR1, SIGUSR2,
                             SIGXCPU, SIGABRT, SIGSEGV, SIGBUS, SIGILL, SIGFPE}) {
        struct sigaction old {};
        sigaction(number, nullptr, &old);
        if (old.sa_handler == SIG_DFL) handle(number, undo_and_end, SA_RESETHAND);
    }
    sigset_t blocked;
    sigemptyset(&blocked);
    for (const int number : {SIGWINCH, SIGCONT, SIGTSTP}) {
        handle(number, note_signal, 0);
        sigaddset(&blocked, number);
    }
    pthread_sigmask(SIG_BLOCK, &blocked, &old_mask_);
}

TerminalGuard::~TerminalGuard() {
    for (const auto& [number, action] : old_actions_) sigaction(number, &action, nullptr);
    pthread_sigmask(SIG_SETMASK, &old_mask_, nullptr);
}

void TerminalGuard::handle(int number, void (*handler)(int), int flags) {
    struct sigaction action {};
    action.sa_handler = handler;
    action.sa_flags = flags;
    auto& [saved, old] = old_actions_.emplace_back();
    saved = number;
    sigaction(number, &action, &old);
}

void TerminalGuard::stop_if_asked(int (*leave)()) {
    if (is_asked_to_stop == 0) return;
    is_asked_to_stop = 0;
    // If a script started this process, the shell may have taken the terminal already.
    const auto on_output = signal(SIGTTOU, SIG_IGN);
    leave();
    signal(SIGTTOU, on_output);

    const auto on_stop = signal(SIGTSTP, SIG_DFL);
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    raise(SIGTSTP);
    pthread_sigmask(SIG_UNBLOCK, &stop, nullptr);
    pthread_sigmask(SIG_BLOCK, &stop, nullptr);
    signal(SIGTSTP, on_stop);
    has_continued = 1;
}

bool TerminalGuard::take_continued() {
    const bool was_set = has_continued != 0;
    has_continued = 0;
    return was_set;
}

}  // namespace sonde::tui
