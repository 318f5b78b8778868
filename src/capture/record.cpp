#include "capture/record.h"

#include <unistd.h>

#include "base/error.h"
#include "capture/attach/injection.h"
#include "capture/inheritance.h"
#include "capture/pid_namespaces.h"
#include "capture/recorder.h"
#include "capture/supervisor.h"

namespace sonde::capture {
namespace {

using Cause = profile::LeakScan::Cause;

Outcome record_command(const Options& options, const Inheritance& inheritance, Signals& signals) {
    const Witness witness;
    Sources sources;
    open_for_launch(options, sources);
    Launch launch(options.command, sources.session ? &sources.session->preload() : nullptr, [&] {
        inheritance.restore();
        signals.restore();
        if (options.output == "-") dup2(STDERR_FILENO, STDOUT_FILENO);
    });
    OutputFile file(output_path(options.output, options.command[0], launch.pid(), time(nullptr)));
    const Clock clock;
    launch.start();
    Inheritance::let_go();

    Supervisor supervisor(options, launch, signals, witness, clock);
    try {
        Recorder recorder(options, sources, clock, file, launch.pid(), signals.descriptor());
        for (; supervisor.goes_on(); recorder.wait()) {
            recorder.collect();
            for (const Signals::Arrival& order : supervisor.take_orders()) recorder.obey(order);
        }
        if (!supervisor.was_interrupted()) recorder.scan_for_leaks(Cause::end_of_recording);
        recorder.stop(launch.status());
        supervisor.end_program_if_due();
        recorder.finish([&] { return supervisor.is_hurried(); });
    } catch (const std::exception& error) {
        sources.session.reset();
        sources.perf.reset();
        supervisor.go_on_without_recording(error);
        return {base::status_recording_failed};
    }
    supervisor.await_ended_program();
    return {supervisor.exit_status(), supervisor.was_ended_from_terminal(),
            file.is_regular() ? file.path() : ""};
}

// Takes a thread's id for its process's.
pid_t find_process(pid_t id) {
    const std::string status = base::read_file(proc_path(id, "status")).value_or("");
    const auto pid = static_cast<pid_t>(field_number(status, "Tgid").value_or(0));
    if (pid == 0 || pid == getpid() || !is_running(pid)) {
        throw base::Error(fmt::format("cannot attach to process {}: there is no such process", id),
                          base::status_recording_failed);
    }
    return pid;
}

void collect_while_attached(const Options& options, Recorder& recorder, Signals& signals,
                            const Clock& clock) {
    for (; !options.duration || clock.now() < *options.duration; recorder.wait()) {
        recorder.collect();
        if (!recorder.has_running_process()) return options.say("the process has ended", false);
        while (const auto arrival = signals.next()) {
            if (arrival->asks_to_stop()) return;
            recorder.obey(*arrival);
        }
    }
}

Outcome record_running_process(Options options, Signals& signals) {
    const pid_t pid = options.pid = find_process(options.pid);
    const std::string name = read_task_stat(pid, pid).value_or(TaskStat()).name;
    std::string file_name = name;
    std::ranges::replace(file_name, '/', '_');
    OutputFile file(output_path(options.output, file_name, pid, time(nullptr)));
    Sources sources;
    open_for_attach(options, sources);
    if (!options.duration)
        options.say(fmt::format("recording {} (pid {}) until Ctrl-C", name, pid), false);
    const Clock clock;
    const auto detach = [&] {
        if (!sources.session) return;
        sources.session->close();
        withdraw_agent(pid, sources.catalog);
    };
    try {
        Recorder recorder(options, sources, clock, file, pid, signals.descriptor());
        collect_while_attached(options, recorder, signals, clock);
        recorder.scan_for_leaks(Cause::end_of_recording);
        recorder.stop(std::nullopt);
        detach();
        recorder.finish([&] { return signals.next().value_or(Signals::Arrival()).asks_to_stop(); });
    } catch (const std::exception& error) {
        detach();
        throw base::Error(error.what(), base::status_recording_failed);
    }
    return {.path = file.is_regular() ? file.path() : ""};
}

}  // namespace

Outcome record(const Options& options) {
    output_path(options.output, {}, 0, 0);  // Rejects a bad pattern before anything has started.
    check_proc();
    const Inheritance inheritance;
    Signals signals;
    return options.pid != 0 ? record_running_process(options, signals)
                            : record_command(options, inheritance, signals);
}

}  // namespace sonde::capture
