// Containers that move again and again as they grow.
#include <fmt/core.h>

#include <map>

#include "analysis/advice/rules.h"
#include "base/text.h"

namespace sonde::analysis::advice {
namespace {

// Reserving cannot save a container's first block. It must save at least this share of the blocks.
constexpr double least_avoidable = 0.5;
constexpr double least_realloc_share = 0.1;
// Copying, and the faults of the new block's pages.
constexpr double moved_byte_ns = 0.1;

// `a + b` and `a = b` grow a string once, from nothing.
constexpr Query growing{.any = trait::grows, .none = trait::makes_string};

// One line's blocks by size class. A container that doubles has one block in each class that it
// passes, so the fullest class has no fewer blocks than there were containers.
struct Ladder {
    OriginCost origin;
    std::map<uint8_t, int64_t> rungs;
    int64_t bytes = 0;
    bool is_by_one = true;

    int64_t containers() const {
        int64_t most = 0;
        for (const auto& [size_class, blocks] : rungs) most = std::max(most, blocks);
        return most;
    }

    double avoidable() const {
        // One large append each to containers of many sizes fills many classes too, but unevenly.
        constexpr size_t least_rungs = 4;
        const bool is_climbed =
            is_by_one || (rungs.size() >= least_rungs && rungs.begin()->second >= containers() / 2);
        return is_climbed ? 1 - share(containers(), origin.value) : 0;
    }
};

std::vector<Ladder> find_ladders(const Facts& facts) {
    if (facts.activities.sum(facts.allocations, growing) == 0) return {};
    const profile::Profile& profile = facts.profile;
    std::map<profile::SourceLine, Ladder> by_line;
    for (const profile::SiteId id : profile.heap_sites.ids()) {
        const profile::HeapSite& site = profile.heap_sites[id];
        const Traits traits = facts.activities.traits_of(site.stack);
        if (!growing.matches(traits) || !facts.selection.keeps(id)) continue;
        const SiteTotals& totals = facts.selection.totals_of(id);
        const Activity& start = facts.activities.start_of(site.stack, trait::grows);
        if (totals.allocations <= 0 || start.line == Origins::none) continue;
        Ladder& ladder = by_line[profile.lines[start.line]];
        ladder.origin.place = profile.lines[start.line];
        ladder.origin.callee = profile.lines[start.callee].function;
        add(ladder.origin.value, totals.allocations);
        ladder.origin.callee_value = ladder.origin.value;
        add(ladder.rungs[site.size_class], totals.allocations);
        add(ladder.bytes, totals.allocated);
        ladder.is_by_one &= (traits & trait::grows_by_many) == 0;
    }
    std::vector<Ladder> ladders;
    for (auto& [key, ladder] : by_line) {
        if (ladder.avoidable() >= least_avoidable) ladders.push_back(std::move(ladder));
    }
    return ladders;
}

std::optional<Finding> weigh_ladders(const Facts& facts) {
    const std::vector<Ladder> ladders = find_ladders(facts);
    const Tally time = facts.time_in(growing);
    Tally tally;
    double nanoseconds = 0;
    for (const Ladder& ladder : ladders) {
        OriginCost place = ladder.origin;
        if (!facts.lack_of_time) place.value = place.callee_value = time.at(place.place);
        if (place.value > 0) tally.add_place(part_of(place, ladder.avoidable()));
        nanoseconds +=
            static_cast<double>(ladder.origin.value) * ladder.avoidable() * allocation_ns +
            static_cast<double>(ladder.bytes) / 2 * moved_byte_ns;
    }
    if (tally.places.empty()) return std::nullopt;
    tally.sort_places();
    Finding finding;
    if (facts.lack_of_time) {
        finding = facts.costing_allocations(std::move(tally), 0);
        finding.weight = facts.share_of_run(nanoseconds);
        if (finding.weight < least_share) return std::nullopt;
    } else {
        finding = facts.costing_time(std::move(tally));
        if (!facts.matters(finding.cost)) return std::nullopt;
        finding.is_estimate = true;
        finding.evidence =
            "Moving to larger blocks takes about " + facts.describe_time(finding.cost) + ". ";
    }
    const Ladder& first = *std::ranges::find_if(ladders, [&](const Ladder& ladder) {
        return ladder.origin.place == finding.places.front().place;
    });
    constexpr uint8_t largest_class = 62;
    finding.evidence += fmt::format(
        "{} allocated {} blocks for no more than {} container{}, in sizes that rise to {} at most.",
        first_place(finding), base::format_count(first.origin.value),
        base::format_count(first.containers()), first.containers() == 1 ? "" : "s",
        base::format_bytes(
            static_cast<double>(1ULL << std::min(first.rungs.rbegin()->first, largest_class))));
    return finding;
}

// Samples cannot tell a first block from a later one, but only a later one needs a copy and a free.
std::optional<Finding> weigh_copying(const Facts& facts) {
    Finding finding = facts.costing_time(
        facts.time_in({.any = growing.any, .none = growing.none | trait::allocates}));
    if (!facts.matters(finding.cost)) return std::nullopt;
    finding.evidence = fmt::format("Moving elements to larger blocks takes {}.",
                                   facts.describe_time(finding.cost));
    return finding;
}

std::optional<Finding> weigh_realloc(const Facts& facts) {
    Finding finding = facts.costing_time(
        facts.time_in({.any = trait::reallocates, .none = trait::grows | trait::makes_string}));
    if (!facts.matters(finding.cost, least_realloc_share)) return std::nullopt;
    finding.title = "Blocks are resized too often";
    finding.evidence = "realloc takes " + facts.describe_time(finding.cost) + ".";
    finding.remedy =
        "Allocate the final size at once where it is known. Otherwise keep a capacity beside the "
        "length, and double it when it is full.";
    finding.hint = "double the capacity";
    return finding;
}

// A reserve before filling has no elements to move.
std::optional<Finding> weigh_reserves(const Facts& facts) {
    Finding finding =
        facts.costing_time(facts.time_in({.any = trait::reserves, .none = trait::allocator}));
    if (!facts.matters(finding.cost, least_realloc_share)) return std::nullopt;
    finding.title = "reserve() moves a vector again and again";
    finding.evidence =
        "Moving elements in reserve() takes " + facts.describe_time(finding.cost) + ".";
    finding.remedy =
        "reserve() grows a vector to just the size asked for. Call it once with the final size, or "
        "leave it out: push_back and insert double the capacity.";
    finding.hint = "reserve once, or never";
    return finding;
}

}  // namespace

Verdict judge_container_growth(const Facts& facts, Earlier) {
    if (facts.lack_of_time && facts.lack_of_heap) return unjudged(*facts.lack_of_time);
    // A sampled heap misses the small blocks of a ladder.
    const bool has_ladders = !facts.lack_of_heap && facts.profile.run.heap_sample == 0;
    std::optional<Finding> finding = has_ladders ? weigh_ladders(facts) : weigh_copying(facts);
    if (!finding) {
        if (auto reserved = weigh_reserves(facts)) return {std::move(reserved)};
        if (auto resized = weigh_realloc(facts)) return {std::move(resized)};
        if (!has_ladders) return partly_judged(facts.lack_of_heap.value_or(Lack::exact_heap));
        return facts.lack_of_time ? partly_judged(*facts.lack_of_time) : Verdict();
    }
    const bool is_rust = facts.language_of(*finding) == Language::rust;
    finding->title = "A container grows without reserve";
    finding->remedy = fmt::format(
        "Use {} before filling it, with the final size or a good guess. If it is filled many "
        "times, keep one and clear() it, which leaves its capacity.",
        is_rust ? "with_capacity() or reserve()" : "reserve()");
    finding->hint = is_rust ? "use with_capacity()" : "call reserve() first";
    return {std::move(finding)};
}

}  // namespace sonde::analysis::advice
