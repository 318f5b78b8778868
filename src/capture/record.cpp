#include "capture/record.h"

#include <unistd.h>

#include "base/error.h"
#include "capture/agents/pid_namespaces.h"
#include "capture/attach/injection.h"
#include "capture/process/inheritance.h"
#include "capture/process/supervisor.h"
#include "capture/recorder.h"

namespace sonde::capture {
namespace {

using Cause = profile::LeakScan::Cause;

// Where a recording goes.
struct Destination {
    Destination(const Options& options, const std::string& program, pid_t pid)
        : writing{.on_finished = options.on_finished_file, .say = options.say},
          file(first_path(options, [&options, program, pid] {
              return output_path(options.output, program, pid, time(nullptr));
          })) {}

    RecordingWriter::Settings writing;
    OutputFile file;

private:
    std::string first_path(const Options& options, std::function<std::string()> name) {
        if (options.rotation == 0) return name();
        return writing.parts.emplace(std::move(name), options.files_kept).next_path();
    }
};

Outcome record_command(const Options& options, const Inheritance& inheritance, Signals& signals) {
    const Witness witness;
    Sources sources;
    open_for_launch(options, sources);
    Launch launch(options.command, sources.session ? &sources.session->preload() : nullptr,
                  [&] { inheritance.hand_over(signals, options.output); });
    Destination output(options, options.command[0], launch.pid());
    const Clock clock;
    if (options.on_launch) options.on_launch(launch.pid());
    launch.start();
    Inheritance::let_go();

    std::string path;
    Supervisor supervisor(options, launch, signals, witness, clock);
    try {
        Recorder recorder(options, sources, clock, output.file, output.writing, launch.pid(),
                          signals.descriptor());
        for (; supervisor.goes_on(); recorder.wait()) {
            recorder.collect();
            for (const Signals::Arrival& order : supervisor.take_orders()) recorder.obey(order);
        }
        if (!supervisor.was_interrupted()) recorder.scan_for_leaks(Cause::end_of_recording);
        recorder.stop(launch.status());
        supervisor.end_program_if_due();
        path = recorder.finish([&] { return supervisor.is_hurried(); });
    } catch (const std::exception& error) {
        sources.session.reset();
        sources.perf.reset();
        supervisor.go_on_without_recording(error);
        return {base::status_recording_failed};
    }
    supervisor.await_ended_program();
    return {supervisor.exit_status(), supervisor.was_ended_from_terminal(),
            output.file.is_regular() ? path : "", launch.status()};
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
    const pid_t pid = options.pid = process_of(options.pid);
    const std::string name = read_task_name(pid);
    std::string file_name = name;
    std::ranges::replace(file_name, '/', '_');
    Destination output(options, file_name, pid);
    Sources sources;
    open_for_attach(options, sources);
    if (!options.duration)
        options.say(fmt::format("recording {} (pid {}) until Ctrl-C", name, pid), false);
    const Clock clock;
    std::string path;
    const auto detach = [&] {
        if (!sources.session) return;
        sources.session->close();
        withdraw_agent(pid, sources.catalog);
    };
    try {
        Recorder recorder(options, sources, clock, output.file, output.writing, pid,
                          signals.descriptor());
        collect_while_attached(options, recorder, signals, clock);
        recorder.scan_for_leaks(Cause::end_of_recording);
        recorder.stop(std::nullopt);
        detach();
        path = recorder.finish([&] { return signals.take_stop_request(); });
    } catch (const std::exception& error) {
        detach();
        throw base::Error(error.what(), base::status_recording_failed);
    }
    return {.path = output.file.is_regular() ? path : ""};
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
