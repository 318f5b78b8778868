// Decides when a recording ends, and passes the user's signals on to the program.
#pragma once

#include <exception>

#include "capture/clock.h"
#include "capture/options.h"
#include "capture/process/launch.h"
#include "capture/process/signals.h"
#include "capture/process/witness.h"

namespace sonde::capture {

class Supervisor {
public:
    Supervisor(const Options& options, Launch& launch, Signals& signals, const Witness& witness,
               const Clock& clock)
        : options_(options), launch_(launch), signals_(signals), witness_(witness), clock_(clock) {}

    // Handles the signals that have come. False once the recording should end.
    bool goes_on();

    // The signals that were meant for the recorder itself.
    std::vector<Signals::Arrival> take_orders() { return std::exchange(orders_, {}); }
    // How often the user has asked the program to end.
    int stop_requests() const { return requests_; }
    bool was_interrupted() const { return end_ == End::interrupted; }

    // Whether the user has asked to stop since the recording ended.
    bool is_hurried();

    // Sends SIGTERM to the whole tree if the duration is over and the program is not to be kept.
    void end_program_if_due();
    // Gives it a moment, so that its last words come before the summary.
    void await_ended_program();

    // Says why the recording failed, and stays as the program's parent until it would have ended.
    void go_on_without_recording(const std::exception& cause);

    int exit_status() const;
    // Whether Ctrl-C ended the command. A shell's loop stops only if its child dies of that too.
    bool was_ended_from_terminal() const;

private:
    enum class End : uint8_t { not_yet, program_ended, duration_over, interrupted };

    void read_signals();
    void pass_on(Signals::Arrival arrival);
    void count_request(Signals::Arrival arrival);
    void mention_survivors();

    const Options& options_;
    Launch& launch_;
    Signals& signals_;
    const Witness& witness_;
    const Clock& clock_;
    End end_ = End::not_yet;
    int requests_ = 0;  // To stop.
    int requests_at_end_ = 0;
    bool is_insistent_ = false;
    bool has_firm_request_ = false;  // One that programs do not take every day.
    profile::Time insistent_until_ = 0;
    std::vector<Signals::Arrival> orders_;
    Signals::Arrival last_signal_;
    profile::Time last_request_ = 0;
    std::optional<profile::Time> command_end_;
    bool has_mentioned_survivors_ = false;
    bool has_sent_term_ = false;
};

}  // namespace sonde::capture
