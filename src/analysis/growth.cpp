#include "analysis/growth.h"

#include <algorithm>
#include <cmath>

#include "analysis/arithmetic.h"
#include "analysis/timeline.h"
#include "base/error.h"

namespace sonde::analysis {
namespace {

using profile::Time;

constexpr size_t slices = 10;
constexpr Time start_up_part = 5;   // The first fifth.
constexpr Time teardown_part = 10;  // The last tenth.
constexpr double teardown_drop = 0.9;

struct Span {
    Time from = 0;
    Time to = 0;
    bool skips_start_up = false;
    bool skips_teardown = false;
};

// The last moment before an exiting process starts to free its heap, if it does.
std::optional<Time> start_of_teardown(const Timeline& line, Time earliest) {
    const Snapshot* highest = &line.points.back();
    for (size_t i = line.points.size() - 1; i > 0 && line.points[i].time > earliest; --i) {
        if (line.points[i - 1].useful > highest->useful) highest = &line.points[i - 1];
    }
    const auto left = static_cast<double>(line.points.back().useful);
    if (left >= teardown_drop * static_cast<double>(highest->useful)) return std::nullopt;
    // The heap stayed at that height until the next step.
    return (highest + 1)->time - 1;
}

Span choose_span(const Selection& selection, const Timeline& line) {
    const profile::Process& process = selection.profile().processes[line.process];
    const Filter& filter = selection.filter();
    Span span{line.points.front().time, line.points.back().time};
    const Time length = span.to - span.from;
    if (filter.to.empty() && process.ending == profile::Ending::exit) {
        const auto teardown = start_of_teardown(line, span.to - length / teardown_part);
        span.skips_teardown = teardown && *teardown > span.from;
        if (span.skips_teardown) span.to = *teardown;
    }
    span.skips_start_up = filter.from.empty() && filter.to.empty();
    if (span.skips_start_up) span.from += (span.to - span.from) / start_up_part;
    return span;
}

Costs negated(Costs costs) {
    for (Charge& charge : costs.charges) charge.value = difference(0, charge.value);
    return costs;
}

// Sets the total to that of the origins that gained, so that their shares add up to the whole.
Sources rank_gains(const Origins& origins, Costs costs, const Listing& listing) {
    costs.measure.total = 0;
    for (const OriginCost& origin : top_origins(origins, costs, SIZE_MAX)) {
        add(costs.measure.total, std::max<int64_t>(origin.value, 0));
    }
    return {origins, costs, listing};
}

}  // namespace

Trend trend_of(std::span<const int64_t> series) {
    const auto gain = static_cast<double>(difference(series.back(), series.front()));
    if (gain <= 0) return gain == 0 ? Trend::flat : Trend::shrinking;
    const size_t count = series.size() - 1;
    size_t rises = 0;
    double largest = 0;
    for (size_t i = 0; i < count; ++i) {
        const double part = static_cast<double>(difference(series[i + 1], series[i])) / gain;
        rises += part >= 0.2 / static_cast<double>(count) ? 1 : 0;
        largest = std::max(largest, part);
    }
    const auto late =
        static_cast<double>(difference(series.back(), series[count - count * 3 / 10]));
    if (rises == 1 || (largest >= 0.9 && largest <= 1.1 && rises <= 2)) return Trend::jump;
    if (std::abs(late) < 0.05 * gain) return Trend::levelled;
    return rises * 10 >= count * 7 && largest <= 0.5 && late > 0 ? Trend::steady : Trend::uneven;
}

int64_t Gain::bytes() const { return difference(series.back(), series.front()); }

double Growth::per_second(int64_t bytes) const { return 1e9 * share(bytes, to - from); }

Growth growth(const Selection& selection, const Origins& origins, std::string_view metric,
              const Listing& listing) {
    const profile::Profile& profile = selection.profile();
    const profile::Pool pool = pool_of(selection, metric, "--view growth");
    if (profile.import.has_only_snapshots) {
        base::fail(
            "--view growth needs every line's heap at every moment, and Massif has stacks for few "
            "snapshots. Compare two of those with --view timeline --at N.");
    }
    const Timeline line = timeline(selection, metric, {});
    const Span span = choose_span(selection, line);
    const Window window{span.skips_start_up ? span.from : selection.window().from, span.to};
    const auto for_each_row = [&](auto visit) {
        for_each_step(profile, [&](const Step& step) {
            if (step.time > window.to) return;
            if (step.process != line.process && end_of(profile, step.process) < window.to) return;
            for (const profile::HeapRow& row : step.rows) {
                if (selection.keeps(row.site, pool)) visit(step.time, row);
            }
        });
    };

    base::Table<profile::SiteId, int64_t> gained(profile.heap_sites.size());
    for_each_row([&](Time time, const profile::HeapRow& row) {
        if (window.has(time)) add(gained[row.site], growth_of(row));
    });
    Costs costs{line.measure};
    for (const profile::SiteId id : gained.ids()) {
        const profile::HeapSite& site = profile.heap_sites[id];
        if (gained[id] != 0) costs.charges.push_back({site.stack, site.thread, gained[id]});
    }
    const Listing few{.most_sources = std::min<size_t>(listing.most_sources, 3),
                      .threshold = 0.01,
                      .most_stacks = 0};
    Growth result{.pool = pool,
                  .from = span.from,
                  .to = span.to,
                  .skips_start_up = span.skips_start_up,
                  .skips_teardown = span.skips_teardown,
                  .all = {std::vector<int64_t>(slices + 1)},
                  .grown = rank_gains(origins, costs, listing),
                  .shrunk = rank_gains(origins, negated(costs), few)};

    result.gains.resize(result.grown.top().size(), result.all);
    for_each_row([&](Time time, const profile::HeapRow& row) {
        const double part = std::ceil(slices * share(time - span.from, span.to - span.from));
        const size_t slice =
            window.has(time) ? static_cast<size_t>(std::clamp<double>(part, 1, slices)) : 0;
        const auto apply = [&](Gain& gain) {
            add(gain.series[slice], growth_of(row));
            if (slice > 0) gain.blocks += int64_t{row.allocations} - row.frees;
        };
        apply(result.all);
        const uint32_t source = result.grown.row_of(row.site);
        if (source != Sources::none) apply(result.gains[source]);
    });
    const auto accumulate = [](Gain& gain) {
        for (size_t i = 1; i <= slices; ++i) add(gain.series[i], gain.series[i - 1]);
    };
    accumulate(result.all);
    std::ranges::for_each(result.gains, accumulate);
    return result;
}

}  // namespace sonde::analysis
