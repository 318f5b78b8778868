// Rules about the time that allocating takes: temporaries, and the allocator as a whole.
#include <fmt/core.h>

#include <map>

#include "analysis/advice/rules.h"
#include "base/text.h"

namespace sonde::analysis::advice {
namespace {

using profile::SiteId;

// A site that never had more blocks than this at once, out of thousands, made only temporaries.
constexpr int64_t most_temporaries_at_once = 4;
// A container's copy holds a block for each element. It is temporary if there were this many.
constexpr int64_t least_copies = 1000;
constexpr int64_t least_temporaries = 10'000;
constexpr int64_t least_site_allocations = 200;
constexpr double least_allocator_share = 0.15;
constexpr int64_t least_allocations = 10'000;
constexpr uint8_t small_class = profile::size_class(256);

constexpr Query churn{
    .any = trait::allocator | trait::makes_string | trait::drops_string | trait::makes_container,
    .none = trait::throws | trait::makes_exception};

base::Table<SiteId, int64_t> most_blocks_at_once(const profile::Profile& profile) {
    base::Table<SiteId, int64_t> live(profile.heap_sites.size());
    base::Table<SiteId, int64_t> most(profile.heap_sites.size());
    for (const profile::HeapRow& row : profile.heap_rows) {
        live[row.site] += int64_t{row.allocations} - row.frees;
        most[row.site] = std::max(most[row.site], live[row.site]);
    }
    return most;
}

struct Temporaries {
    Tally blocks;
    int64_t strings = 0;
};

Temporaries count_temporaries(const Facts& facts, Earlier earlier) {
    const profile::Profile& profile = facts.profile;
    base::Table<SiteId, int64_t> most;
    Costs costs;
    Temporaries result;
    int64_t all = 0;
    for (const SiteId id : profile.heap_sites.ids()) {
        const SiteTotals& totals = facts.selection.totals_of(id);
        if (totals.allocations < least_site_allocations || !facts.selection.keeps(id)) continue;
        const profile::HeapSite& site = profile.heap_sites[id];
        const Traits traits = facts.activities.traits_of(site.stack);
        const uint32_t line = facts.origins[site.stack].line;
        // In another's code, such as an interpreter, a function stands in for many unlike lines.
        if ((traits & churn.none) != 0 || line == Origins::none ||
            !facts.origins.is_own(profile.lines[line].function) ||
            is_named_by(earlier, container_growth_id, profile.lines[line])) {
            continue;
        }
        if (most.empty()) most = most_blocks_at_once(profile);
        // A growing container's old blocks are brief too, but the container need not be.
        const int64_t few =
            (traits & trait::makes_container) != 0 ? totals.allocations / least_copies : 0;
        const bool is_brief =
            most[id] <= std::max(few, most_temporaries_at_once) && (traits & trait::grows) == 0;
        const int64_t count = is_brief ? totals.allocations : totals.temporaries;
        costs.charges.push_back({site.stack, site.thread, count});
        add(all, count);
        if ((traits & trait::makes_string) != 0) add(result.strings, count);
    }
    constexpr size_t most_lines = 100;
    if (all < least_temporaries) return result;
    for (const OriginCost& place : top_origins(facts.origins, costs, most_lines)) {
        if (place.value >= least_temporaries) result.blocks.add_place(place);
    }
    return result;
}

std::map<profile::FunctionId, int64_t> by_function(std::span<const OriginCost> places) {
    std::map<profile::FunctionId, int64_t> sums;
    for (const OriginCost& place : places) add(sums[place.place.function], place.value);
    return sums;
}

// A block is often freed some lines after it was made, so a function's time in the allocator and
// in strings is shared out over its allocations.
Tally time_of_temporaries(const Facts& facts, const Tally& blocks) {
    auto time = by_function(facts.time_in(churn).places);
    auto allocations =
        by_function(top_origins(facts.origins, facts.selection.costs("allocations"), SIZE_MAX));
    Tally result;
    for (const OriginCost& place : blocks.places) {
        const profile::FunctionId function = place.place.function;
        const OriginCost part = part_of(place, share(time[function], allocations[function]));
        if (part.value > 0) result.add_place(part);
    }
    result.sort_places();
    return result;
}

// Without the heap: the functions that both allocate strings and free them.
Tally time_of_brief_strings(const Facts& facts) {
    auto made = by_function(facts.time_in({trait::makes_string, trait::allocates}).places);
    auto dropped = by_function(facts.time_in({trait::drops_string, trait::frees}).places);
    Tally result;
    for (const OriginCost& place :
         facts.time_in({.any = trait::makes_string, .none = churn.none}).places) {
        const profile::FunctionId function = place.place.function;
        if (made[function] > 0 && dropped[function] >= made[function] / 3) result.add_place(place);
    }
    return result;
}

void advise_on_temporaries(Language language, bool are_strings, Finding& finding) {
    finding.title = are_strings ? "Temporary strings in a loop" : "Temporaries in a loop";
    finding.hint = are_strings && language != Language::c ? "borrow, or reuse one" : "reuse one";
    if (language == Language::c) {
        finding.remedy = "Use a buffer on the stack, or allocate one before the loop and reuse it.";
    } else if (language == Language::rust) {
        finding.remedy =
            "Borrow (&str, &[T]) where you clone or collect. Or make one buffer before the loop, "
            "then clear() it and fill it again; write! can replace format!.";
    } else if (are_strings) {
        finding.remedy =
            "Pass const std::string& or std::string_view instead of a copy or a substr(). Build "
            "text with += in one string that outlives the loop.";
    } else {
        finding.remedy =
            "Pass it by reference if it is a copy. Otherwise put it on the stack, or make one "
            "before the loop and clear() it each time.";
    }
}

std::string describe_blocks(const Facts& facts) {
    int64_t small = 0;
    for (const SiteId id : facts.profile.heap_sites.ids()) {
        if (facts.profile.heap_sites[id].size_class <= small_class && facts.selection.keeps(id)) {
            add(small, facts.selection.totals_of(id).allocations);
        }
    }
    const Measure& all = facts.allocations.measure;
    return fmt::format("There were {}{} allocations, {} of them of 256 B or less.",
                       all.is_estimate ? "about " : "", base::format_count(all.total),
                       percent(share(small, all.total)));
}

}  // namespace

Verdict judge_temporaries(const Facts& facts, Earlier earlier) {
    const bool counts = !facts.lack_of_heap && facts.profile.run.heap_sample == 0;
    const Lack heap = facts.lack_of_heap.value_or(Lack::exact_heap);
    if (!counts && facts.lack_of_time) return unjudged(heap);
    if (!counts) {
        Finding finding = facts.costing_time(time_of_brief_strings(facts));
        if (!facts.matters(finding.cost)) return partly_judged(heap);
        finding.evidence = fmt::format("Making strings takes {}, in functions that also free them.",
                                       facts.describe_time(finding.cost));
        advise_on_temporaries(facts.language_of(finding), /*are_strings=*/true, finding);
        return {std::move(finding)};
    }

    if (!facts.lack_of_time && !facts.matters(facts.time_sum(churn))) return {};
    const Temporaries temporaries = count_temporaries(facts, earlier);
    if (temporaries.blocks.places.empty()) return {};
    Finding finding;
    if (facts.lack_of_time) {
        finding = facts.costing_allocations(temporaries.blocks, allocation_ns);
        if (finding.weight < least_share) return {};
    } else {
        finding = facts.costing_time(time_of_temporaries(facts, temporaries.blocks));
        if (!facts.matters(finding.cost)) return {};
        finding.is_estimate = true;
        finding.evidence =
            "Making and freeing them takes about " + facts.describe_time(finding.cost) + ". ";
    }
    const int64_t first = temporaries.blocks.at(finding.places.front().place);
    finding.evidence +=
        fmt::format("{} made {} blocks that were freed almost at once: {} of all allocations.",
                    first_place(finding), base::format_count(first),
                    percent(share(first, facts.allocations.measure.total)));
    advise_on_temporaries(facts.language_of(finding),
                          temporaries.strings > temporaries.blocks.value / 2, finding);
    return {std::move(finding)};
}

Verdict judge_allocator(const Facts& facts, Earlier earlier) {
    if (facts.lack_of_time && facts.lack_of_heap) return unjudged(*facts.lack_of_time);
    const int64_t count = facts.allocations.measure.total;
    if (!facts.lack_of_heap && count < least_allocations) return {};
    Finding finding;
    if (facts.lack_of_time) {
        finding = facts.costing_allocations({count}, allocation_ns);
        if (finding.weight < least_allocator_share) return partly_judged(*facts.lack_of_time);
        constexpr size_t enough = 10;
        finding.places = top_origins(facts.origins, facts.selection.costs("allocations"), enough);
    } else {
        // The first touch of a page is often the allocator's, but any other use would pay for it.
        const Traits others = churn.none | trait::faults;
        finding = facts.costing_time({facts.time_sum({.any = trait::allocator, .none = others})});
        if (!facts.matters(finding.cost, least_allocator_share)) return {};
        // A line that frees can do nothing about it.
        finding.places =
            facts.time_in({.any = trait::allocates | trait::reallocates, .none = others}).places;
        finding.evidence =
            "malloc, free and their kin take " + facts.describe_time(finding.cost) + ". ";
    }
    int64_t placed = 0;
    int64_t explained = 0;
    for (const OriginCost& place : finding.places) {
        add(placed, place.value);
        if (is_named_by(earlier, container_growth_id, place.place) ||
            is_named_by(earlier, temporaries_id, place.place)) {
            add(explained, place.value);
        }
    }
    if (share(explained, placed) >= 0.7) return {.is_explained = true};

    if (!facts.lack_of_heap) finding.evidence += describe_blocks(facts);
    if (finding.evidence.ends_with(' ')) finding.evidence.pop_back();
    finding.title = "Time in the allocator";
    const bool is_own =
        !finding.places.empty() && facts.origins.is_own(finding.places.front().place.function);
    if (is_own) {
        finding.remedy =
            "Allocate less often: hold objects by value in an array, or take them from a pool or "
            "an arena that is freed as a whole. ";
    }
    finding.remedy +=
        "A faster allocator needs no change to the code: try mimalloc, jemalloc or tcmalloc with "
        "LD_PRELOAD.";
    finding.hint = is_own ? "use an array or a pool" : "try another allocator";
    return {std::move(finding)};
}

}  // namespace sonde::analysis::advice
