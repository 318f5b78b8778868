#include "cli/count.h"

#include <algorithm>

#include "base/error.h"
#include "capture/counting/cache_geometry.h"
#include "capture/counting/counted_run.h"
#include "cli/summary.h"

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

}  // namespace

int count(const CountOptions& options) {
    const capture::Counting counting = what_to_count(options);
    if (options.run.command.empty()) {
        base::fail("there is nothing to count. Give a command: sonde count -- ./app");
    }
    return finish_recording(capture::run_counted(how_to_run(options.run), counting),
                            options.run.quiet);
}

}  // namespace sonde::cli
