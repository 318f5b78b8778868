#include "cli/count.h"

#include <algorithm>
#include <csignal>

#include "base/error.h"
#include "base/quantity.h"
#include "capture/counting/cache_geometry.h"
#include "capture/counting/counted_run.h"
#include "cli/console.h"
#include "cli/summary.h"
#include "version.h"

namespace sonde::cli {
namespace {

using capture::CacheLevel;

capture::Counting what_to_count(const CountOptions& options) {
    const auto geometry = [](CacheLevel level, const std::string& text) {
        return text.empty() ? std::nullopt : std::optional(capture::parse_geometry(level, text));
    };
    capture::Counting counting{.simulates_branches = options.branches,
                               .measures_time = options.time,
                               .i1 = geometry(CacheLevel::i1, options.i1),
                               .d1 = geometry(CacheLevel::d1, options.d1),
                               .ll = geometry(CacheLevel::ll, options.ll),
                               .only = options.only,
                               .starts_stopped = options.instr_atstart == "no",
                               .starts_toggled_off = options.collect_atstart == "no",
                               .most_contexts = options.max_contexts};
    counting.simulates_caches = options.cache || counting.i1 || counting.d1 || counting.ll;
    if (std::ranges::count(options.only, "") != 0) base::fail("--only needs a function's name");
    counting.code_cache_bytes = parse_code_cache(options.code_cache);
    return counting;
}

capture::Options what_to_run(const CountOptions& options) {
    if (options.command.empty()) {
        base::fail("there is nothing to count. Give a command: sonde count -- ./app");
    }
    capture::Options result{.command = options.command,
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

}  // namespace

uint64_t parse_code_cache(const std::string& text) {
    if (text.empty()) return 0;
    const uint64_t bytes = base::parse_bytes("--code-cache", text);
    if (bytes < 256 << 10 || bytes > 1 << 30) {
        base::fail("--code-cache {}: expected from 256KiB to 1GiB", text);
    }
    return bytes;
}

int count(const CountOptions& options) {
    const capture::Counting counting = what_to_count(options);
    const capture::Outcome outcome = capture::run_counted(what_to_run(options), counting);
    try {
        if (!outcome.path.empty()) print_after_recording(outcome.path, options.quiet);
    } catch (const base::Error& error) {
        throw base::Error(error.what(), base::status_recording_failed);
    }
    if (outcome.should_die_of_sigint) raise(SIGINT);
    return outcome.status;
}

}  // namespace sonde::cli
