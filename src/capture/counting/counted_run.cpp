#include "capture/counting/counted_run.h"

#include <x86intrin.h>

#include "capture/clock.h"
#include "capture/counting/cache_geometry.h"
#include "capture/counting/counting_tool.h"
#include "capture/translation/translated_run.h"

namespace sonde::capture {
namespace {

struct Instant {
    uint64_t tick = 0;
    int64_t time = 0;
};

// The best of a few tries, since an interrupt can come between the two clocks.
Instant read_both_clocks() {
    Instant best;
    uint64_t shortest = UINT64_MAX;
    for (int i = 0; i < 16; ++i) {
        const uint64_t before = __rdtsc();
        const int64_t time = read_clock(CLOCK_MONOTONIC);
        const uint64_t length = __rdtsc() - before;
        if (length < shortest) best = {before + length / 2, time};
        shortest = std::min(shortest, length);
    }
    return best;
}

uint64_t measure_picoseconds_per_kilotick() {
    const Instant start = read_both_clocks();
    const timespec pause = as_timespec(2 * millisecond);
    nanosleep(&pause, nullptr);
    const Instant end = read_both_clocks();
    return (end.time - start.time) * 1'000'000 / std::max<uint64_t>(end.tick - start.tick, 1);
}

wire::CountSettings settings_for(const Counting& counting) {
    wire::CountSettings settings{.simulates_caches = counting.simulates_caches,
                                 .simulates_branches = counting.simulates_branches,
                                 .measures_time = counting.measures_time,
                                 .has_selection = !counting.only.empty(),
                                 .starts_stopped = counting.starts_stopped,
                                 .starts_toggled_off = counting.starts_toggled_off};
    if (counting.simulates_caches) {
        settings.i1 = counting.i1 ? *counting.i1 : own_geometry(CacheLevel::i1);
        settings.d1 = counting.d1 ? *counting.d1 : own_geometry(CacheLevel::d1);
        settings.ll = counting.ll ? *counting.ll : own_geometry(CacheLevel::ll);
    }
    if (counting.measures_time)
        settings.picoseconds_per_kilotick = measure_picoseconds_per_kilotick();
    return settings;
}

}  // namespace

Outcome run_counted(const Options& options, const Counting& counting) {
    const wire::CountSettings settings = settings_for(counting);
    const auto prepare = [&](wire::TranslationControl& control, profile::Run& run) {
        control.count = settings;
        run.is_counted = true;
        run.only = counting.only;
        if (settings.simulates_caches) run.caches = describe_caches(settings);
    };
    const auto make_tool = [&](const ToolContext& context) {
        return std::make_unique<CountingTool>(context, settings, counting.most_contexts);
    };
    return run_translated(options, {counting.code_cache_bytes, counting.only, prepare, make_tool});
}

}  // namespace sonde::capture
