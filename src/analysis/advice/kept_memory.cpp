// Rules about memory that is never given back: steady growth, and leaks.
#include <fmt/core.h>

#include <functional>
#include <numeric>

#include "analysis/advice/rules.h"
#include "analysis/growth.h"
#include "analysis/leaks.h"
#include "analysis/timeline.h"
#include "base/text.h"

namespace sonde::analysis::advice {
namespace {

constexpr int64_t least_kept_bytes = 1'000'000;
constexpr double least_share_of_peak = 0.1;
constexpr profile::Time shortest_growth = 200'000'000;
// Growth may be the program's purpose, so it ranks below time of the same share.
constexpr double growth_weight = 0.5;
constexpr Listing few_lines{.most_sources = 10, .most_stacks = 0};

std::string size_text(int64_t bytes) { return base::format_bytes(static_cast<double>(bytes)); }

// Growth by line takes several passes over the heap, which most programs are spared by this one.
bool keeps_rising(const Selection& selection) {
    const Timeline line = timeline(selection, "peak", {});
    const profile::Time start = line.points.front().time;
    const profile::Time length = difference(line.points.back().time, start);
    if (length < shortest_growth) return false;
    const auto at = [&](int tenths) {
        const auto after = std::ranges::upper_bound(line.points, start + length / 10 * tenths, {},
                                                    &Snapshot::time);
        return (after == line.points.begin() ? after : after - 1)->useful;
    };
    return difference(at(9), at(2)) >= least_kept_bytes / 2 && at(9) > at(6) && at(6) > at(2);
}

// A program that builds its data in one phase and then uses it rises in too few tenths for this.
bool rises_to_the_end(const std::vector<int64_t>& series) {
    const auto pauses = std::inner_product(series.begin() + 1, series.end(), series.begin(), 0,
                                           std::plus(), std::less_equal());
    const size_t late = series.size() - 3;
    return trend_of(series) == Trend::steady && pauses <= 2 && series.back() > series[late];
}

Tally lost_by_line(const Facts& facts) {
    Tally lost;
    if (facts.selection.total("definite") <= 0) return lost;
    const Leaks found =
        leaks(facts.selection, facts.origins, profile::LeakKind::definite, few_lines);
    for (const Source& source : found.sources.top()) lost.add_place(source);
    return lost;
}

}  // namespace

Verdict judge_heap_growth(const Facts& facts, Earlier) {
    const Selection& selection = facts.selection;
    if (!selection.find("peak") || facts.profile.heap_steps.empty()) {
        return facts.lack_of_heap ? unjudged(Lack::heap) : Verdict();
    }
    if (facts.profile.import.clock != profile::Clock::nanoseconds) return unjudged(Lack::times);
    const int64_t peak = selection.total("peak");
    if (peak < least_kept_bytes || !selection.peak_process() || !keeps_rising(selection)) return {};

    const Growth grown = growth(selection, facts.origins, "peak", few_lines);
    Tally tally;
    for (size_t i = 0; i < grown.gains.size(); ++i) {
        if (rises_to_the_end(grown.gains[i].series)) tally.add_place(grown.grown.top()[i]);
    }
    // Memory that moves from one line's blocks to another's is no growth.
    if (tally.value < least_kept_bytes || share(tally.value, peak) < least_share_of_peak ||
        grown.all.bytes() < tally.value / 2) {
        return {};
    }
    const int64_t lost = lost_by_line(facts).at(tally.places.front().place);
    const bool is_leak = lost >= tally.places.front().value / 2;
    Finding finding{
        .title = is_leak ? "A leak grows the heap steadily" : "The heap grows steadily",
        .evidence = fmt::format(
            "Live memory from here rose by {} in {}, or {} a second, and had not levelled off.",
            size_text(tally.value),
            base::format_duration(static_cast<double>(difference(grown.to, grown.from))),
            base::format_bytes(grown.per_second(tally.value))),
        .measure = selection.measure("peak"),
        .cost = tally.value,
        .weight = std::min(share(tally.value, peak), 1.0) * (is_leak ? 1 : growth_weight),
        .places = std::move(tally.places)};
    if (is_leak) {
        finding.evidence += " At the end, nothing pointed to " +
                            size_text(std::min(lost, finding.cost)) + " of it.";
        finding.remedy =
            "Free these blocks when their work is done. --view leaks has their stacks.";
        finding.hint = "free them";
    } else {
        finding.remedy =
            "If a longer run would keep more, bound the cache, queue or list that holds these "
            "blocks, or drop each once it is used. If they are the program's result, all is well. "
            "--view growth has their stacks.";
        finding.hint = "bound what holds it";
    }
    return {std::move(finding)};
}

Verdict judge_leaks(const Facts& facts, Earlier earlier) {
    const Selection& selection = facts.selection;
    if (!selection.find("definite")) {
        return unjudged(facts.lack_of_heap                   ? Lack::heap
                        : facts.profile.run.heap_sample != 0 ? Lack::exact_heap
                                                             : Lack::leak_scan);
    }
    int64_t all_lost = selection.total("definite");
    add(all_lost, selection.total("indirect"));
    if (all_lost < least_kept_bytes) return {};
    Tally tally;
    for (const OriginCost& place : lost_by_line(facts).places) {
        if (!is_named_by(earlier, heap_growth_id, place.place)) tally.add_place(place);
    }
    if (tally.value < least_kept_bytes) return {.is_explained = true};
    // Lost blocks, direct or not, are a part of what was not freed.
    Measure measure = selection.measure("unfreed");
    return {Finding{
        .title = "Memory is leaked",
        .evidence = fmt::format("At the end, nothing pointed to {} from here, counting the blocks "
                                "that only those held.",
                                size_text(tally.value)),
        .remedy =
            "Free these blocks, or give them an owner that does. --view leaks has their stacks.",
        .hint = "free them",
        .measure = std::move(measure),
        .cost = tally.value,
        .weight = std::min(share(tally.value, selection.total("peak")), 1.0) * growth_weight,
        .places = std::move(tally.places)}};
}

}  // namespace sonde::analysis::advice
