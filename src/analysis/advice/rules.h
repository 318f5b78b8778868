// The rules. docs/advice.md has their thresholds.
#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "analysis/advice/advice.h"
#include "analysis/advice/facts.h"

namespace sonde::analysis::advice {

// Empty if the rule was judged and found nothing.
struct Verdict {
    std::optional<Finding> finding;
    std::optional<Lack> lack;
    bool is_partial = false;    // It found nothing, but might with what it lacks.
    bool is_explained = false;  // It holds, but an earlier finding gives the cause.
};

inline Verdict unjudged(Lack lack) { return {.lack = lack}; }
inline Verdict partly_judged(Lack lack) { return {.lack = lack, .is_partial = true}; }

using Earlier = std::span<const Finding>;

// The findings that later rules look for.
inline constexpr std::string_view unoptimised_id = "unoptimised-build";
inline constexpr std::string_view container_growth_id = "container-growth";
inline constexpr std::string_view temporaries_id = "temporaries";
inline constexpr std::string_view heap_growth_id = "heap-growth";
inline constexpr std::string_view locks_id = "lock-contention";
inline constexpr std::string_view small_io_id = "small-io";
inline constexpr std::string_view paging_id = "paging";

inline const Finding* find_earlier(Earlier earlier, std::string_view id) {
    const auto found = std::ranges::find(earlier, id, &Finding::id);
    return found == earlier.end() ? nullptr : &*found;
}

// Whether the finding of that id, if there is one, names this line.
inline bool is_named_by(Earlier earlier, std::string_view id, const profile::SourceLine& place) {
    const Finding* finding = find_earlier(earlier, id);
    return finding != nullptr && std::ranges::count(finding->places, place, &OriginCost::place) > 0;
}

Verdict judge_build(const Facts& facts, Earlier earlier);

Verdict judge_exceptions(const Facts& facts, Earlier earlier);
Verdict judge_casts(const Facts& facts, Earlier earlier);
Verdict judge_streams(const Facts& facts, Earlier earlier);
Verdict judge_hashing(const Facts& facts, Earlier earlier);
Verdict judge_comparison(const Facts& facts, Earlier earlier);
Verdict judge_loader(const Facts& facts, Earlier earlier);

Verdict judge_container_growth(const Facts& facts, Earlier earlier);
Verdict judge_temporaries(const Facts& facts, Earlier earlier);
Verdict judge_allocator(const Facts& facts, Earlier earlier);

Verdict judge_heap_growth(const Facts& facts, Earlier earlier);
Verdict judge_leaks(const Facts& facts, Earlier earlier);

Verdict judge_locks(const Facts& facts, Earlier earlier);
Verdict judge_io_waits(const Facts& facts, Earlier earlier);

Verdict judge_small_io(const Facts& facts, Earlier earlier);
Verdict judge_paging(const Facts& facts, Earlier earlier);
Verdict judge_major_faults(const Facts& facts, Earlier earlier);
Verdict judge_kernel_time(const Facts& facts, Earlier earlier);

Verdict judge_cache_misses(const Facts& facts, Earlier earlier);
Verdict judge_mispredictions(const Facts& facts, Earlier earlier);
Verdict judge_small_calls(const Facts& facts, Earlier earlier);

}  // namespace sonde::analysis::advice
