#include "cli/run_options.h"

#include <algorithm>

#include "base/error.h"
#include "base/quantity.h"
#include "capture/record.h"
#include "capture/sampling/event_names.h"
#include "cli/console.h"
#include "version.h"

namespace sonde::cli {

capture::Options how_to_run(const RunOptions& options) {
    capture::Options result{.command = options.command,
                            .pid = options.pid,
                            .output = options.output,
                            .keep_running = options.keep_running,
                            .no_wait = options.no_wait,
                            .keeps_source = !options.no_source,
                            .version = SONDE_VERSION};
    if (!options.duration.empty()) {
        result.duration = base::parse_duration("--duration", options.duration);
    }
    result.say = [quiet = options.quiet](std::string_view line, bool is_vital) {
        if (is_vital || !quiet) print_error(line);
    };
    return result;
}

std::vector<capture::EventKind> parse_event_lists(const std::vector<std::string>& lists) {
    std::vector<capture::EventKind> events;
    for (const std::string& list : lists) {
        for (capture::EventKind& event : capture::parse_events(list)) {
            if (std::ranges::count(events, event.name, &capture::EventKind::name) == 0)
                events.push_back(std::move(event));
        }
    }
    return events;
}

uint64_t parse_code_cache(const std::string& text) {
    if (text.empty()) return 0;
    const uint64_t bytes = base::parse_bytes("--code-cache", text);
    if (bytes < 256 << 10 || bytes > 1 << 30) {
        base::fail("--code-cache {}: expected from 256KiB to 1GiB", text);
    }
    return bytes;
}

}  // namespace sonde::cli
