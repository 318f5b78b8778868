#include "cli/record.h"

#include "base/error.h"
#include "base/quantity.h"
#include "capture/record.h"
#include "cli/console.h"
#include "cli/summary.h"

namespace sonde::cli {
namespace {

capture::Options capture_options(const RecordOptions& options) {
    if (options.command.empty()) {
        base::fail("there is nothing to record. Give a command: sonde record -- ./app");
    }
    const bool wants_both = !options.cpu && !options.heap;
    capture::Options result{.command = options.command,
                            .output = options.output,
                            .cpu = options.cpu || wants_both,
                            .heap = options.heap || wants_both,
                            .frequency = options.frequency,
                            .keep_running = options.keep_running,
                            .no_wait = options.no_wait,
                            .version = SONDE_VERSION};
    if (!options.duration.empty())
        result.duration = base::parse_duration("--duration", options.duration);
    result.say = [quiet = options.quiet](std::string_view line, bool is_vital) {
        if (is_vital || !quiet) print_error(line);
    };
    return result;
}

}  // namespace

int record(const RecordOptions& options) {
    const capture::Outcome outcome = capture::record(capture_options(options));
    try {
        if (!outcome.path.empty()) print_after_recording(outcome.path, options.quiet);
    } catch (const base::Error& error) {
        throw base::Error(error.what(), base::status_recording_failed);
    }
    return outcome.status;
}

}  // namespace sonde::cli
