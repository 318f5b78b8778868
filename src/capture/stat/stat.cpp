#include "capture/stat/stat.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "capture/agents/pid_namespaces.h"
#include "capture/doctor/diagnosis.h"
#include "capture/process/inheritance.h"
#include "capture/process/proc.h"
#include "capture/process/supervisor.h"
#include "capture/process/tracing.h"
#include "capture/stat/counter.h"

namespace sonde::capture {
namespace {

using Counters = std::vector<EventCounter>;

// The runs so far.
struct Tally {
    std::vector<CountedRun> runs;
    bool is_shut_out = false;
    bool was_shed = false;

    void add(const Counters& counters, profile::Time elapsed, const AccountStatement& statement,
             Coverage coverage) {
        CountedRun& run = runs.emplace_back(CountedRun{{}, elapsed, statement});
        for (const EventCounter& counter : counters)
            run.counts.push_back(counter.read(statement, coverage));
        was_shed |= coverage != Coverage::whole;
        is_shut_out |= std::ranges::any_of(counters, &EventCounter::is_shut_out);
    }
};

Counters open_counters(std::span<const EventKind> events, std::span<const pid_t> threads,
                       EventCounter::Start start) {
    Counters counters;
    for (const EventKind& event : events) counters.emplace_back(event, threads, start);
    return counters;
}

profile::Time time_left(const Options& options, const Clock& clock, profile::Time most) {
    return options.duration ? std::min(*options.duration - clock.now(), most) : most;
}

// The supervisor takes the signals, so this must look first.
bool is_stop_pending() {
    sigset_t pending;
    sigpending(&pending);
    for (int number = 1; number < SIGRTMIN; ++number) {
        if (sigismember(&pending, number) == 1 && Signals::Arrival{number}.asks_to_stop())
            return true;
    }
    return false;
}

// What the child does until it waits to be started is Sonde's, and not the program's.
Account account_before_start(pid_t child) {
    const Clock clock;
    while (read_task_state(child) == 'R' && clock.now() < 50 * millisecond) {
        sched_yield();
    }
    return read_launched({&child, 1}).account;
}

class CommandRunner {
public:
    struct End {
        int status = 0;
        bool was_asked_to_stop = false;
        bool was_from_terminal = false;
        bool has_survivors = false;
    };

    CommandRunner(const Options& options, std::span<const EventKind> events,
                  const Inheritance& inheritance, Signals& signals)
        : options_(options), events_(events), inheritance_(inheritance), signals_(signals) {}

    End run(Tally& tally, bool is_last) {
        Launch launch(options_.command, nullptr, [&] { inheritance_.hand_over(signals_); });
        const pid_t pid = launch.pid();
        const Counters counters = open_counters(events_, {&pid, 1}, EventCounter::Start::at_exec);
        const Counters checks = open_counters(parse_events("faults:u,task-clock"), {&pid, 1},
                                              EventCounter::Start::at_exec);
        const Account before = account_before_start(pid);
        if (is_last) Inheritance::let_go();
        const Clock clock;
        launch.start();

        Supervisor supervisor(options_, launch, signals_, witness_, clock);
        bool was_asked_to_stop = false;
        do {
            signals_.wait(time_left(options_, clock, 100 * millisecond));
            was_asked_to_stop |= is_stop_pending();
        } while (supervisor.goes_on());
        const profile::Time elapsed = clock.now();
        for (const EventCounter& counter : counters) counter.stop();
        AccountStatement statement =
            read_launched(launch.has_tree_ended() ? std::vector<pid_t>() : launch.tree());
        statement.account = statement.account - before;
        tally.add(counters, elapsed, statement,
                  judge_coverage(checks[0].read(statement), checks[1].read(statement),
                                 statement.account));

        supervisor.end_program_if_due();
        supervisor.await_ended_program();
        was_asked_to_stop |= supervisor.is_hurried();
        return {supervisor.exit_status(), was_asked_to_stop, supervisor.was_ended_from_terminal(),
                !launch.has_tree_ended()};
    }

private:
    const Options& options_;
    std::span<const EventKind> events_;
    const Inheritance& inheritance_;
    Signals& signals_;
    Witness witness_;
};

void repeat_command(CommandRunner& runner, unsigned runs, Tally& tally, StatOutcome& outcome) {
    unsigned failures = 0;
    for (unsigned number = 1; number <= runs; ++number) {
        const CommandRunner::End end = runner.run(tally, number == runs);
        const bool is_cut = end.was_asked_to_stop || end.was_from_terminal;
        if (outcome.status == 0 || is_cut) outcome.status = end.status;
        outcome.should_die_of_sigint = end.was_from_terminal;
        if (is_cut && runs > 1) {
            if (number > 1) tally.runs.pop_back();
            outcome.warnings.push_back(
                {"fewer-runs", fmt::format("run {} of {} was interrupted{}.", number, runs,
                                           number > 1 ? ", and is left out" : "")});
            break;
        }
        if (end.status != 0) ++failures;
        if (end.has_survivors && number < runs) {
            outcome.warnings.push_back(
                {"fewer-runs", fmt::format("run {} of {} is still going, so no other was started.",
                                           number, runs)});
            break;
        }
    }
    if (failures == 0) return;
    outcome.warnings.push_back(
        {"command-failed",
         runs == 1
             ? fmt::format("the command ended with status {}.", outcome.status)
             : fmt::format("the command failed in {} of {} runs.", failures, tally.runs.size())});
}

// A thread that starts meanwhile may or may not inherit counters, and nothing tells which. To give
// it its own could count it twice, so all are opened afresh.
Counters attach_counters(pid_t pid, std::span<const EventKind> events, StatOutcome& outcome) {
    constexpr int most_attempts = 10;
    for (int attempt = 1;; ++attempt) {
        std::vector<pid_t> threads = read_threads(pid);
        std::ranges::sort(threads);
        Counters counters = open_counters(events, threads, EventCounter::Start::when_told);
        const auto is_known = [&](pid_t tid) { return std::ranges::binary_search(threads, tid); };
        if (std::ranges::all_of(read_threads(pid), is_known)) return counters;
        if (attempt < most_attempts) continue;
        outcome.warnings.push_back({"threads-missed",
                                    "threads that started during the attach may be left out.",
                                    "Start the program under `sonde stat` to count them all."});
        return counters;
    }
}

void watch_process(const Options& options, pid_t pid, Signals& signals, const Clock& clock,
                   AccountWatch& watch) {
    constexpr profile::Time step = 10 * millisecond;
    profile::Time next_look = 0;
    while (time_left(options, clock, step) > 0) {
        if (!is_running(pid)) return options.say("the process has ended", false);
        if (const profile::Time start = clock.now(); start >= next_look) {
            watch.look();
            next_look = start + 50 * (clock.now() - start);  // At most 2% of a CPU.
        }
        signals.wait(time_left(options, clock, step));
        if (signals.take_stop_request()) return;
    }
}

void count_process(const Options& options, std::span<const EventKind> events, Signals& signals,
                   Tally& tally, StatOutcome& outcome) {
    const pid_t pid = outcome.pid = process_of(options.pid);
    const std::string name = read_task_name(pid);
    outcome.command = read_command(pid);
    if (outcome.command.empty()) outcome.command = {name};
    const Counters counters = attach_counters(pid, events, outcome);
    AccountWatch watch(pid);
    const Clock clock;
    for (const EventCounter& counter : counters) counter.start();
    if (!options.duration)
        options.say(fmt::format("counting {} (pid {}) until Ctrl-C", name, pid), false);
    watch_process(options, pid, signals, clock, watch);
    for (const EventCounter& counter : counters) counter.stop();
    const profile::Time elapsed = clock.now();
    watch.look();
    tally.add(counters, elapsed, watch.statement(), Coverage::whole);
}

profile::Warning explain_shut_out(pid_t pid) {
    const int error = probe_perf_events();
    Refusal refusal{"the kernel refuses these perf events", "Run Sonde as root."};
    if (error != 0) {
        const Finding finding = diagnose_perf_events(error, read_machine_settings());
        refusal = {finding.detail, finding.remedy};
    } else if (pid != 0 && !base::open_for_reading(proc_path(pid, "maps")) && is_running(pid)) {
        refusal = explain_refusal(pid);
        refusal.cause = "the process may not be counted, as " + refusal.cause;
    }
    return {"perf-events-refused",
            refusal.cause + ". Only what the kernel keeps on every process is shown.",
            refusal.remedy};
}

}  // namespace

StatOutcome count_events(const Options& options, std::span<const EventKind> events, unsigned runs) {
    check_proc();
    const Inheritance inheritance;
    Signals signals;
    StatOutcome outcome{.command = options.command};
    Tally tally;
    if (options.pid != 0) {
        count_process(options, events, signals, tally, outcome);
    } else {
        CommandRunner runner(options, events, inheritance, signals);
        repeat_command(runner, runs, tally, outcome);
    }
    outcome.figures = summarise_runs(events, tally.runs);
    const auto refusal = tally.is_shut_out ? explain_shut_out(outcome.pid) : profile::Warning();
    std::ranges::move(explain_figures(outcome.figures, tally.is_shut_out ? &refusal : nullptr),
                      std::back_inserter(outcome.warnings));
    if (tally.was_shed) {
        outcome.warnings.push_back(
            {"counters-shed",
             "the kernel took the counters off a process, as it does for a set-user-ID program "
             "such as sudo.",
             "Run Sonde as that program's user: `sudo sonde stat COMMAND`."});
    }
    return outcome;
}

}  // namespace sonde::capture
