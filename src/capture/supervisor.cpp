#include "capture/supervisor.h"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include "capture/proc.h"

namespace sonde::capture {
namespace {

// `timeout` and shells send one request both to Sonde and to its process group.
constexpr profile::Time same_request = 100 * millisecond;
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
    } else if (requests_ > 1) {
        end_ = End::interrupted;
    } else if (launch_.status()) {
        mention_survivors();
    }
    requests_at_end_ = requests_;
    return end_ == End::not_yet;
}

void Supervisor::mention_survivors() {
    if (!command_end_) command_end_ = clock_.now();
    if (clock_.now() - *command_end_ < survivor_grace || has_mentioned_survivors_) return;
    has_mentioned_survivors_ = true;
    options_.say(fmt::format("{} outlived the command. Recording goes on until it ends, or Ctrl-C; "
                             "--no-wait would stop here.",
                             describe(launch_.leaders())),
                 true);
}

void Supervisor::read_signals() {
    while (const auto arrival = signals_.next()) {
        if (arrival->number == SIGCHLD) {
            launch_.reap();
            continue;
        }
        const profile::Time now = clock_.now();
        if (requests_ != 0 && now - last_request_ < same_request) continue;
        ++requests_;
        last_request_ = now;
        last_signal_ = arrival->number;
        pass_on(*arrival);
    }
}

void Supervisor::pass_on(Signals::Arrival arrival) {
    for (const pid_t pid : launch_.leaders()) {
        const bool has_it_already = arrival.is_from_terminal && getpgid(pid) == getpgrp();
        if (!has_it_already) kill(pid, arrival.number);
    }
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
        sleep_until_signal(limit - clock_.now());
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
    while (goes_on()) sleep_until_signal(50 * millisecond);
    end_program_if_due();
    await_ended_program();
}

void Supervisor::sleep_until_signal(profile::Time limit) const {
    pollfd descriptor{signals_.descriptor(), POLLIN, 0};
    const timespec timeout = as_timespec(std::max<profile::Time>(limit, 0));
    ppoll(&descriptor, 1, &timeout, nullptr);
}

int Supervisor::exit_status() const {
    if (end_ == End::duration_over) return 0;
    return launch_.status().value_or(profile::ExitStatus{.signal = last_signal_}).shell_code();
}

}  // namespace sonde::capture
