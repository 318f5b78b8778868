#include "analysis/histograms.h"

#include <algorithm>
#include <numeric>

#include "analysis/arithmetic.h"
#include "analysis/imported_heap.h"
#include "base/error.h"

namespace sonde::analysis {
namespace {

using profile::Pool;
using profile::SiteId;

const Measure& ranking_of(const Selection& selection, std::string_view metric,
                          std::string_view view) {
    if (!metric.empty() && metric != "allocations" && metric != "allocated") {
        base::fail("--view {} can rank by --metric allocations or allocated, not '{}'", view,
                   metric);
    }
    require_heap(selection.profile(), fmt::format("--view {}", view));
    return selection.measure(metric.empty() ? "allocations" : metric);
}

uint64_t largest_in(size_t size_class) {
    return size_class >= 64 ? UINT64_MAX : uint64_t{1} << size_class;
}

}  // namespace

Sizes sizes(const Selection& selection, const Origins& origins, std::string_view metric,
            size_t most_sites) {
    const profile::Profile& profile = selection.profile();
    Sizes result{ranking_of(selection, metric, "sizes")};
    base::Table<SiteId, int64_t> at_peak(profile.heap_sites.size());
    if (const auto process = selection.peak_process()) {
        at_peak = live_bytes(profile, *process, Pool::heap, selection.peak_of(*process).steps);
    }
    constexpr size_t first_class = profile::size_class(0);
    std::vector<SizeBucket>& buckets = result.buckets;
    buckets.resize(profile::size_class(UINT64_MAX) + 1);
    std::vector<Costs> costs(buckets.size(), {result.ranking});
    const bool ranks_bytes = result.ranking.name == "allocated";
    for (const SiteId id : profile.heap_sites.ids()) {
        if (!selection.keeps(id)) continue;
        const profile::HeapSite& site = profile.heap_sites[id];
        const SiteTotals& totals = selection.totals_of(id);
        SizeBucket& bucket = buckets[site.size_class];
        add(bucket.allocations, totals.allocations);
        add(bucket.allocated, totals.allocated);
        add(bucket.at_peak, at_peak[id]);
        const int64_t value = ranks_bytes ? totals.allocated : totals.allocations;
        if (value != 0) costs[site.size_class].charges.push_back({site.stack, site.thread, value});
    }
    for (size_t i = 0; i < buckets.size(); ++i) {
        SizeBucket& bucket = buckets[i];
        bucket.smallest = i <= first_class ? 0 : largest_in(i - 1) + 1;
        bucket.largest = largest_in(i);
        bucket.ranked_total = ranks_bytes ? bucket.allocated : bucket.allocations;
        if (!costs[i].charges.empty()) bucket.sites = top_origins(origins, costs[i], most_sites);
    }
    const auto is_used = [](auto& bucket) {
        return bucket.allocations != 0 || bucket.at_peak != 0;
    };
    while (!buckets.empty() && !is_used(buckets.back())) buckets.pop_back();
    buckets.erase(buckets.begin(), std::ranges::find_if(buckets, is_used));
    return result;
}

int64_t Lifetime::blocks() const {
    return std::accumulate(freed.begin(), freed.end(), alive.blocks);
}

Lifetimes lifetimes(const Selection& selection, const Origins& origins, std::string_view metric,
                    const Listing& listing) {
    const profile::Profile& profile = selection.profile();
    const Window& window = selection.window();
    const Costs costs = selection.costs(ranking_of(selection, metric, "lifetimes").name);
    Lifetimes result{Sources(origins, costs, listing)};
    result.rows.resize(result.sources.top().size());
    const auto change = [&](SiteId site, auto apply) {
        if (!selection.keeps(site)) return;
        apply(result.all);
        const uint32_t row = result.sources.row_of(site);
        if (row != Sources::none) apply(result.rows[row]);
    };
    for_each_step(profile, [&](const Step& step) {
        if (step.time > window.to) return;
        const bool is_inside = window.has(step.time);
        const bool lasts = !is_replaced(profile.processes[step.process], window);
        for (const profile::HeapRow& row : step.rows) {
            change(row.site, [&](Lifetime& sum) {
                if (is_inside && !step.is_opening) {
                    sum.allocations += row.allocations;
                    add(sum.allocated, static_cast<int64_t>(row.allocated));
                }
                if (!lasts) return;
                sum.alive.blocks += int64_t{row.allocations} - row.frees;
                add(sum.alive.bytes, growth_of(row));
            });
        }
        if (!is_inside) return;
        for (const profile::LifetimeRow& row : step.lifetimes) {
            change(row.site, [&](Lifetime& sum) { sum.freed[row.lifetime_class] += row.blocks; });
        }
    });
    return result;
}

}  // namespace sonde::analysis
