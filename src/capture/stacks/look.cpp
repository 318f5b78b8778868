// The forms that look at every thread: of a running process, of a command, or in a core.
#include <fmt/format.h>
#include <unistd.h>

#include <set>

#include "base/error.h"
#include "base/text.h"
#include "capture/agents/pid_namespaces.h"
#include "capture/process/inheritance.h"
#include "capture/process/proc.h"
#include "capture/process/supervisor.h"
#include "capture/stacks/core_image.h"
#include "capture/stacks/describer.h"
#include "capture/stacks/hit_log.h"
#include "capture/stacks/live_image.h"
#include "capture/stacks/request.h"

namespace sonde::capture::stacks {
namespace {

constexpr profile::Time time_to_end = 2 * second;

// Takes the looks that are due, records them and shows them.
class Observer {
public:
    Observer(const Request& request, const Clock& clock, OutputFile& file)
        : request_(request),
          clock_(clock),
          describer_(request.target),
          log_(request.target, clock, describer_, file) {}

    uint64_t looks() const { return looks_; }
    bool has_seen_enough() const { return request_.count != 0 && looks_ >= request_.count; }

    // With several processes, one that cannot be read does not hide the others.
    void look_at(const std::vector<pid_t>& pids) {
        const profile::Time now = clock_.now();
        std::vector<ProcessImage> images;
        for (const pid_t pid : pids) {
            try {
                if (auto image = take_image(pid, catalog_, waits_))
                    images.push_back(std::move(*image));
            } catch (const base::Error& error) {
                if (request_.target.pid != 0) throw;
                request_.target.say(error.what(), true);
            }
        }
        show(images, request_.interval ? std::optional(now) : std::nullopt);
    }

    void show(std::span<const ProcessImage> images, std::optional<profile::Time> when) {
        if (images.empty()) return;
        for (const ProcessImage& image : images) log_.add(image);
        log_.flush();
        std::vector<ProcessDump> dumps;
        for (const ProcessImage& image : images) {
            for (const std::string& note : image.notes) request_.target.say(note, true);
            dumps.push_back(describer_.describe(image));
        }
        for (const ProcessDump& dump : dumps) note_deadlocks(dump);
        ++looks_;
        request_.show(dumps, when);
    }

    void finish(const std::optional<profile::ExitStatus>& status) { log_.finish(status); }

private:
    void note_deadlocks(const ProcessDump& dump) {
        for (const std::vector<pid_t>& cycle : dump.deadlocks) {
            if (!deadlocks_.insert(cycle).second) continue;
            log_.warn(
                {"deadlock", fmt::format("there is a deadlock, of thread{} {}.",
                                         cycle.size() == 1 ? "" : "s", fmt::join(cycle, ", "))});
        }
    }

    const Request& request_;
    const Clock& clock_;
    ModuleCatalog catalog_;
    TimedWaits waits_;
    std::set<std::vector<pid_t>> deadlocks_;
    Describer describer_;
    HitLog log_;
    uint64_t looks_ = 0;
};

// A look that was missed is not made up for.
profile::Time next_look(profile::Time last, profile::Time interval, profile::Time now) {
    return last + interval * (1 + (now - last) / interval);
}

// False if the user asks to stop, or the process ends.
bool sleep_until(profile::Time due, pid_t pid, const Clock& clock, Signals& signals) {
    for (;; signals.wait(std::min(due - clock.now(), longest_sleep))) {
        if (signals.take_stop_request() || !is_running(pid)) return false;
        if (clock.now() >= due) return true;
    }
}

Outcome look_at_process(Request request, Signals& signals) {
    const pid_t pid = request.target.pid = process_of(request.target.pid);
    // Before the file is claimed, so that a refusal leaves an earlier one as it was.
    check_is_readable(pid);
    const auto file = open_if_possible(request.target, read_task_name(pid), pid);
    const Clock clock;
    Observer observer(request, clock, *file);
    for (profile::Time due = request.after.value_or(0); sleep_until(due, pid, clock, signals);) {
        observer.look_at({pid});
        if (!request.interval || observer.has_seen_enough()) break;
        due = next_look(due, *request.interval, clock.now());
        if (request.target.duration && due > *request.target.duration) break;
    }
    if (!is_running(pid)) request.target.say("the process has ended", observer.looks() == 0);
    observer.finish(std::nullopt);
    return {.path = file->readable_path()};
}

// SIGTERM, and SIGKILL for whatever is still there a moment later.
void end_tree(Launch& launch, Signals& signals, const Clock& clock) {
    const auto send = [&](int number) {
        for (const pid_t pid : launch.tree()) kill(pid, number);
    };
    send(SIGTERM);
    send(SIGCONT);
    const profile::Time start = clock.now();
    for (launch.reap(); !launch.has_tree_ended(); launch.reap()) {
        if (clock.now() - start > 2 * time_to_end) return;
        if (clock.now() - start > time_to_end) send(SIGKILL);
        signals.wait(longest_sleep);
        while (signals.next()) continue;
    }
}

// Returns whether the command was still running after `request.after`.
bool observe_command(const Request& request, Observer& observer, Supervisor& supervisor,
                     const Launch& launch, const Signals& signals, const Clock& clock) {
    const profile::Time deadline = request.after.value_or(INT64_MAX);
    profile::Time due = request.interval.value_or(INT64_MAX);
    while (supervisor.goes_on()) {
        if (clock.now() >= deadline) return true;
        if (clock.now() >= due) {
            observer.look_at(launch.tree());
            due = observer.has_seen_enough() ? INT64_MAX
                                             : next_look(due, *request.interval, clock.now());
        }
        signals.wait(std::min(std::min(due, deadline) - clock.now(), longest_sleep));
    }
    return false;
}

Outcome look_at_command(const Request& request, const Inheritance& inheritance, Signals& signals) {
    const Options& options = request.target;
    const Witness witness;
    Launch launch(options.command, nullptr,
                  [&] { inheritance.hand_over(signals, options.output); });
    const std::string name(base::file_name(options.command[0]));
    const auto file = open_if_possible(options, name, launch.pid());
    const Clock clock;
    launch.start();
    Inheritance::let_go();

    Supervisor supervisor(options, launch, signals, witness, clock);
    bool is_hung = false;
    try {
        Observer observer(request, clock, *file);
        is_hung = observe_command(request, observer, supervisor, launch, signals, clock);
        if (is_hung) {
            observer.look_at(launch.tree());
            options.say(fmt::format("{} was still running after {}, and is now ended", name,
                                    base::format_duration(static_cast<double>(*request.after))),
                        true);
            end_tree(launch, signals, clock);
        }
        supervisor.end_program_if_due();
        supervisor.await_ended_program();
        observer.finish(launch.status());
    } catch (const std::exception& error) {
        if (is_hung) end_tree(launch, signals, clock);
        supervisor.go_on_without_recording(error);
        return {base::status_recording_failed};
    }
    // A test that hung must not pass because it answers SIGTERM politely.
    const int status = supervisor.exit_status();
    return {is_hung && (status == 0 || !launch.status()) ? 128 + SIGTERM : status,
            supervisor.was_ended_from_terminal(), file->readable_path()};
}

}  // namespace

Outcome look(const Request& request) {
    check_proc();
    const Inheritance inheritance;
    Signals signals;
    return request.target.pid != 0 ? look_at_process(request, signals)
                                   : look_at_command(request, inheritance, signals);
}

Outcome look_at_core(const Request& request) {
    CoreFile core(request.core);
    std::deque<Module> modules;
    ModuleCatalog catalog;
    const ProcessImage image = read_core_image(core, request, modules, catalog);
    Request named = request;
    named.target.command = image.command;
    const auto file = open_if_possible(request.target, image.name, image.pid);
    const Clock clock;
    Observer observer(named, clock, *file);
    observer.show({&image, 1}, std::nullopt);
    observer.finish(image.fault ? std::optional(profile::ExitStatus{.signal = image.fault->signal})
                                : std::nullopt);
    core.check_is_whole();
    return {.path = file->readable_path()};
}

}  // namespace sonde::capture::stacks
