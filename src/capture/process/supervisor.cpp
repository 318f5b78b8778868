#include "capture/process/supervisor.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "capture/process/proc.h"

namespace sonde::capture {
namespace {

// `timeout` and shells send one request both to Sonde and to its process group.
constexpr profile::Time same_request = 100 * millisecond;
// Ctrl-C in a REPL and SIGHUP for a reload are everyday, and two of them far apart are no plea.
constexpr profile::Time second_signal_limit = 5 * second;
// Helpers often end just after the command. Only those that stay are worth a word.
constexpr profile::Time survivor_grace = 200 * millisecond;
constexpr profile::Time time_to_end = 2 * second;

std::string describe(const std::vector<pid_t>& processes) {
    if (processes.empty()) return "the program";
    const auto stat = read_task_stat(processes[0], processes[0]);
    const std::string first =
        fmt::format("{} (pid {})", stat ? stat->name : "a process", processes[0]);
    return processes.size() == 1 ? first
                                 : fmt::format("{} and {} more", first, processes.size() - 1);
}

}  // namespace

bool Supervisor::goes_on() {
    if (end_ != End::not_yet) return false;
    read_signals();
    if (launch_.has_tree_ended() || (options_.no_wait && launch_.status())) {
        end_ = End::program_ended;
        if (!launch_.has_tree_ended()) {
            options_.say(describe(launch_.leaders()) + " outlived the command, and is left running",
                         false);
        }
    } else if (options_.duration && clock_.now() >= *options_.duration) {
        end_ = End::duration_over;
    } else if (is_insistent_) {
        end_ = End::interrupted;
        options_.say(describe(launch_.leaders()) + " is left running, unless that signal ends it",
                     true);
    } else if (launch_.status() && !options_.waits_only_for_translated) {
        mention_survivors();
    }
    requests_at_end_ = requests_;
    return end_ == End::not_yet;
}

void Supervisor::mention_survivors() {
    if (!command_end_) command_end_ = clock_.now();
    if (clock_.now() - *command_end_ < survivor_grace || has_mentioned_survivors_) return;
    has_mentioned_survivors_ = true;
    options_.say(fmt::format("{} outlived the command. Sonde waits until it ends, or Ctrl-C; "
                             "--no-wait would stop here.",
                             describe(launch_.leaders())),
                 true);
}

void Supervisor::read_signals() {
    while (const auto arrival = signals_.next()) {
        if (arrival->number == SIGCHLD) {
            launch_.reap();
        } else if (arrival->is_for_recorder()) {
            orders_.push_back(*arrival);
        } else {
            pass_on(*arrival);
        }
    }
}

void Supervisor::pass_on(Signals::Arrival arrival) {
    const bool went_to_group = witness_.also_got(arrival.number);
    // As with `kill 0`, or a server that tells its parent that it is ready.
    if (arrival.sender != 0 && std::ranges::count(launch_.tree(), arrival.sender) != 0) return;
    const bool is_repeat = requests_ != 0 && arrival.number == last_signal_.number &&
                           clock_.now() - last_request_ < same_request;
    if (is_repeat) return;
    if (arrival.asks_to_stop()) count_request(arrival);
    for (const pid_t pid : launch_.leaders()) {
        if (!went_to_group || getpgid(pid) != getpgrp()) kill(pid, arrival.number);
    }
}

void Supervisor::count_request(Signals::Arrival arrival) {
    // For a service, SIGHUP means a reload, however many come.
    if (arrival.number != SIGHUP || options_.rotation == 0) {
        const bool is_everyday = arrival.is_from_terminal || arrival.number == SIGHUP;
        is_insistent_ = clock_.now() < insistent_until_ || (!is_everyday && has_firm_request_);
        insistent_until_ = clock_.now() + second_signal_limit;
        has_firm_request_ |= !is_everyday;
    }
    ++requests_;
    last_request_ = clock_.now();
    last_signal_ = arrival;
}

bool Supervisor::is_hurried() {
    read_signals();
    return end_ == End::interrupted || requests_ > requests_at_end_;
}

void Supervisor::end_program_if_due() {
    if (end_ != End::duration_over || options_.keep_running ||
        std::exchange(has_sent_term_, true)) {
        return;
    }
    for (const pid_t pid : launch_.tree()) kill(pid, SIGTERM);
}

void Supervisor::await_ended_program() {
    if (!has_sent_term_) return;
    const profile::Time limit = clock_.now() + time_to_end;
    while (!is_hurried() && !launch_.has_tree_ended() && clock_.now() < limit) {
        signals_.wait(limit - clock_.now());
    }
    if (!launch_.has_tree_ended()) {
        options_.say(describe(launch_.leaders()) + " was sent SIGTERM, and is still running", true);
    }
}

void Supervisor::go_on_without_recording(const std::exception& cause) {
    const bool is_memory = dynamic_cast<const std::bad_alloc*>(&cause) != nullptr;
    options_.say(fmt::format("{}\nThe file keeps what was written before that.{}",
                             is_memory ? "the recorder ran out of memory" : cause.what(),
                             goes_on() ? " The program runs on, unrecorded." : ""),
                 true);
    while (goes_on()) signals_.wait(50 * millisecond);
    end_program_if_due();
    await_ended_program();
}

bool Supervisor::was_ended_from_terminal() const {
    return last_signal_.is_from_terminal && last_signal_.number == SIGINT &&
           launch_.status().value_or(profile::ExitStatus{.signal = SIGINT}).signal == SIGINT;
}

int Supervisor::exit_status() const {
    if (end_ == End::duration_over) return 0;
    return launch_.status()
        .value_or(profile::ExitStatus{.signal = last_signal_.number})
        .shell_code();
}

}  // namespace sonde::capture
