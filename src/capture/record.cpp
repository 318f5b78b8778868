#include "capture/record.h"

#include <unistd.h>

#include "base/error.h"
#include "capture/inheritance.h"
#include "capture/recorder.h"
#include "capture/supervisor.h"

namespace sonde::capture {
namespace {

void collect_until_end(Recorder& recorder, Supervisor& supervisor, const Signals& signals) {
    while (supervisor.goes_on()) {
        recorder.collect();
        recorder.wait(signals.descriptor());
    }
}

}  // namespace

Outcome record(const Options& options) {
    output_path(options.output, {}, 0, 0);  // Rejects a bad pattern before anything has started.
    const Inheritance inheritance;
    Signals signals;
    Sources sources(options);
    Launch launch(options.command, sources.session ? &sources.session->preload() : nullptr, [&] {
        inheritance.restore();
        signals.restore();
        if (options.output == "-") dup2(STDERR_FILENO, STDOUT_FILENO);
    });
    OutputFile file(output_path(options.output, options.command[0], launch.pid(), time(nullptr)));
    const Clock clock;
    launch.start();
    Inheritance::let_go();

    Supervisor supervisor(options, launch, signals, clock);
    try {
        Recorder recorder(options, sources, clock, file, launch.pid());
        collect_until_end(recorder, supervisor, signals);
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
    return {supervisor.exit_status(), file.is_regular() ? file.path() : ""};
}

}  // namespace sonde::capture
