#include "analysis/selection.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "analysis/arithmetic.h"
#include "analysis/counts/count_costs.h"
#include "base/error.h"
#include "base/spelling.h"

namespace sonde::analysis {
namespace {

using profile::MetricId;
using profile::Pool;

struct HeapMetric {
    std::string_view name;
    std::string_view unit;
    int64_t SiteTotals::*field;  // Null for the peak, which is no sum over the run.
};

constexpr std::array<HeapMetric, 5> heap_metrics = {{
    {"peak", "bytes", nullptr},
    {"allocations", "count", &SiteTotals::allocations},
    {"allocated", "bytes", &SiteTotals::allocated},
    {"temporary", "count", &SiteTotals::temporaries},
    {"unfreed", "bytes", &SiteTotals::live},
}};

const HeapMetric* find_heap_metric(std::string_view name) {
    const auto found = std::ranges::find(heap_metrics, name, &HeapMetric::name);
    return found == heap_metrics.end() ? nullptr : &*found;
}

std::optional<MetricId> find_stored(const profile::Profile& profile, std::string_view name) {
    for (const MetricId id : profile.metrics.ids()) {
        if (profile.metrics[id].name == name) return id;
    }
    return std::nullopt;
}

// Takes out of the scans the sites that a stack filter dropped.
Scans without_dropped_sites(Scans scans, const Filter& filter) {
    if (filter.dropped_sites.empty()) return scans;
    std::erase_if(scans.rows, [&](const auto& row) { return filter.dropped_sites[row.site]; });
    scans.totals = {};
    for (const profile::LeakRow& row : scans.rows) {
        scans.totals[static_cast<size_t>(row.kind)].add(row);
    }
    return scans;
}

std::string_view why_import_lacks(const profile::Import& import, std::string_view metric) {
    if (import.has_only_snapshots && (find_heap_metric(metric) || find_leak_metric(metric))) {
        return " Massif keeps only snapshots of the live bytes: `sonde record --heap` measures the "
               "rest.";
    }
    if (import.format == "heaptrack" && find_leak_metric(metric)) {
        return " Heaptrack does not tell lost blocks from reachable ones: `unfreed` has both.";
    }
    return "";
}

std::string_view how_to_count(std::string_view metric) {
    const auto is_among = [&](std::initializer_list<std::string_view> names) {
        return std::ranges::find(names, metric) != names.end();
    };
    if (is_among({"I1mr", "ILmr", "Dr", "D1mr", "DLmr", "Dw", "D1mw", "DLmw"})) {
        return " `sonde count --cache` counts it.";
    }
    if (is_among({"Bc", "Bcm", "Bi", "Bim"})) return " `sonde count --branches` counts it.";
    if (is_among({"elapsed", "application"})) return " `sonde count --time` measures it.";
    return is_among({"instructions", "calls"}) ? " `sonde count` counts it." : "";
}

std::string_view why_count_lacks(std::string_view metric) {
    if (metric == "Ir") return " Cachegrind's Ir is `instructions`.";
    if (metric == "blocked" || metric == "wall") return " `sonde count --time` measures time.";
    const bool is_recorded = metric == "cpu" || metric == "samples" || metric == "mapped" ||
                             find_heap_metric(metric) || find_leak_metric(metric);
    return is_recorded ? " `sonde record` measures it." : "";
}

std::string_view why_check_lacks(std::string_view metric) {
    if (metric == "unfreed" || find_leak_metric(metric)) {
        return " There was no leak scan: `sonde report` says why.";
    }
    const bool is_recorded = metric == "cpu" || metric == "samples" || metric == "wall" ||
                             metric == "blocked" || metric == "mapped" || find_heap_metric(metric);
    return is_recorded ? " `sonde record` measures it." : "";
}

// Joins most of the charges of one stack and thread: every analysis then has far fewer to pass
// over.
class ChargeSums {
public:
    explicit ChargeSums(const profile::Profile& profile) : latest_(profile.stacks.size(), none) {}

    void charge(const Charge& next) {
        // A stack that many threads share may get several charges from each.
        constexpr int most_tries = 8;
        uint32_t at = latest_[next.stack];
        for (int tries = 0; at != none && tries < most_tries; ++tries, at = earlier_[at]) {
            Charge& known = charges_[at];
            // Costs of opposite signs could cancel, and hide that the stack was there.
            if (known.thread == next.thread && (known.value < 0) == (next.value < 0)) {
                return add(known.value, next.value);
            }
        }
        earlier_.push_back(std::exchange(latest_[next.stack], charges_.size()));
        charges_.push_back(next);
    }

    std::vector<Charge> charges() && { return std::move(charges_); }

private:
    static constexpr uint32_t none = UINT32_MAX;

    std::vector<Charge> charges_;
    base::Table<profile::StackId, uint32_t> latest_;
    std::vector<uint32_t> earlier_;  // For each charge, the one before it of the same stack.
};

}  // namespace

Selection::Selection(const profile::Profile& profile, const Filter& filter)
    : profile_(profile),
      filter_(filter),
      tasks_(select_tasks(profile, filter)),
      window_(find_window(profile, tasks_.processes, filter.from, filter.to)),
      heap_(sum_heap(profile, window_)),
      scans_(without_dropped_sites(
          select_scans(profile, tasks_, window_, filter.suppressions, heap_.sites), filter)) {
    add_sampled_measures();
    if (profile.run.is_checked) {
        add_checked_measures();
    } else if (std::ranges::any_of(profile.processes, &profile::Process::heap_seen)) {
        add_heap_measures();
    }
}

void Selection::add_sampled_measures() {
    base::Table<MetricId, int64_t> values(profile_.metrics.size());
    base::Table<MetricId, int64_t> counts(profile_.metrics.size());
    for (const profile::Sample& sample : profile_.samples) {
        if (!has(sample)) continue;
        add(values[sample.metric], sample.value);
        counts[sample.metric] += sample.count;
    }
    for (const MetricId id : profile_.metrics.ids()) {
        const profile::Metric& metric = profile_.metrics[id];
        if (filter_.keeps_all()) add(values[id], metric.unattributed);
        measures_.push_back({metric.name, metric.unit, metric.decimals, values[id]});
        if (metric.name == "cpu" && !find_stored(profile_, "samples")) {
            measures_.push_back({"samples", "count", 0, counts[id]});
        }
    }
    if (find("blocked") == nullptr || profile_.run.is_counted) return;
    int64_t wall = 0;
    for (const std::string_view part : parts_of_wall) add(wall, total(part));
    add_derived("wall", "ns", wall);
}

bool Selection::is_replaced(profile::ThreadId thread) const {
    return analysis::is_replaced(profile_.processes[profile_.threads[thread].process], window_);
}

std::vector<Charge> Selection::live_charges(profile::ProcessId process, Pool pool,
                                            size_t steps) const {
    const auto live = live_bytes(profile_, process, pool, steps);
    std::vector<Charge> charges;
    for (const profile::SiteId id : live.ids()) {
        if (live[id] == 0 || !keeps(id, pool)) continue;
        charges.push_back(
            {profile_.heap_sites[id].stack, profile_.heap_sites[id].thread, live[id]});
    }
    return charges;
}

std::vector<Charge> Selection::derived_charges(std::string_view metric) const {
    std::vector<Charge> charges;
    if (metric == "wall") {
        for (const std::string_view part : parts_of_wall) {
            if (find(part) != nullptr)
                std::ranges::copy(costs(part).charges, std::back_inserter(charges));
        }
        return charges;
    }
    if (const auto kind = find_leak_metric(metric)) {
        for (const profile::LeakRow& row : scans_.rows) {
            if (row.kind != kind || row.bytes == 0) continue;
            const profile::HeapSite& site = profile_.heap_sites[row.site];
            charges.push_back({site.stack, site.thread, static_cast<int64_t>(row.bytes)});
        }
        return charges;
    }
    if (metric == "peak" || metric == "mapped") {
        const Pool pool = metric == "peak" ? Pool::heap : Pool::pages;
        const auto process = peak_process_[pool];
        return process ? live_charges(*process, pool, peak_of(*process, pool).steps) : charges;
    }
    const auto field = find_heap_metric(metric)->field;
    charges.reserve(profile_.heap_sites.size());
    for (const profile::SiteId id : profile_.heap_sites.ids()) {
        const profile::HeapSite& site = profile_.heap_sites[id];
        const int64_t value = heap_.sites[id].*field;
        if (value != 0 && keeps(id) && !(field == &SiteTotals::live && is_replaced(site.thread))) {
            charges.push_back({site.stack, site.thread, value});
        }
    }
    return charges;
}

// Chooses a pool's peak process, and returns the kept sites' part of its peak.
int64_t Selection::find_peak(Pool pool) {
    int64_t highest = 0;
    for (const profile::ProcessId id : profile_.processes.ids()) {
        if (!tasks_.processes[id] || peak_of(id, pool).bytes <= highest) continue;
        highest = peak_of(id, pool).bytes;
        peak_process_[pool] = id;
    }
    if (filter_.thread.empty() && filter_.dropped_sites.empty()) return highest;
    int64_t part = 0;
    for (const Charge& charge : derived_charges(pool == Pool::heap ? "peak" : "mapped")) {
        add(part, charge.value);
    }
    return part;
}

void Selection::add_derived(std::string_view name, std::string_view unit, int64_t total,
                            bool is_estimate) {
    if (find(name)) return;
    measures_.push_back({std::string(name), std::string(unit), 0, total, is_estimate});
}

void Selection::add_heap_measures() {
    SiteTotals sums;
    for (const profile::SiteId id : profile_.heap_sites.ids()) {
        if (!keeps(id)) continue;
        const SiteTotals& site = heap_.sites[id];
        add(sums.allocations, site.allocations);
        add(sums.allocated, site.allocated);
        add(sums.temporaries, site.temporaries);
        if (site.live != 0 && !is_replaced(profile_.heap_sites[id].thread)) {
            add(sums.live, site.live);
        }
    }
    const bool is_sampled = profile_.run.heap_sample != 0;
    for (const HeapMetric& metric : heap_metrics) {
        if (is_sampled && metric.field == &SiteTotals::temporaries) continue;
        if (profile_.import.has_only_snapshots && metric.field != nullptr) continue;
        add_derived(metric.name, metric.unit,
                    metric.field ? sums.*metric.field : find_peak(Pool::heap), is_sampled);
    }
    if (profile_.run.tracks_pages) add_derived("mapped", "bytes", find_peak(Pool::pages));
    for (size_t i = 0; i < leak_metrics.size() && !scans_.latest.empty(); ++i) {
        add_derived(leak_metrics[i], "bytes", scans_.totals[i].bytes);
    }
}

// Of the heap, a check knows only what its scans found. Their metrics come before `errors`.
void Selection::add_checked_measures() {
    if (scans_.latest.empty()) return;
    const auto stored = static_cast<ptrdiff_t>(measures_.size());
    int64_t unfreed = 0;
    for (size_t i = 0; i < leak_metrics.size(); ++i) {
        add_derived(leak_metrics[i], "bytes", scans_.totals[i].bytes);
        add(unfreed, scans_.totals[i].bytes);
    }
    add_derived("unfreed", "bytes", unfreed);
    std::rotate(measures_.begin(), measures_.begin() + stored, measures_.end());
}

const Measure* Selection::find(std::string_view metric) const {
    const auto found = std::ranges::find(measures_, metric, &Measure::name);
    return found == measures_.end() ? nullptr : &*found;
}

const Measure& Selection::measure(std::string_view metric) const {
    const Measure* found = find(metric);
    if (!found) fail_unknown(metric);
    return *found;
}

int64_t Selection::total(std::string_view metric) const {
    const Measure* measure = find(metric);
    return measure ? measure->total : 0;
}

Costs Selection::costs(std::string_view metric) const {
    if (metric.empty() && measures_.empty()) return {};
    const Measure* measure = metric.empty() ? &measures_.front() : find(metric);
    if (!measure) fail_unknown(metric);
    Costs costs{*measure};
    std::optional<MetricId> stored = find_stored(profile_, measure->name);
    if (!stored && measure->name != "samples") {
        costs.charges = derived_charges(measure->name);
        return costs;
    }
    if (last_sampled_ && last_sampled_->measure.name == measure->name) return *last_sampled_;
    const bool counts_samples = !stored;
    if (counts_samples) stored = find_stored(profile_, "cpu");
    ChargeSums sums(profile_);
    for (const profile::Sample& sample : profile_.samples) {
        const int64_t value = counts_samples ? sample.count : sample.value;
        if (sample.metric == stored && value != 0 && has(sample)) {
            sums.charge({sample.stack, sample.thread, value});
        }
    }
    costs.charges = std::move(sums).charges();
    if (profile_.run.is_counted && stored) add_count_costs(*this, *stored, costs);
    return last_sampled_.emplace(std::move(costs));
}

std::string_view Selection::remedy_for_missing(std::string_view metric) const {
    if (!profile_.import.format.empty()) return why_import_lacks(profile_.import, metric);
    if (const std::string_view how = how_to_count(metric); !how.empty()) return how;
    if (profile_.run.is_counted) return why_count_lacks(metric);
    if (metric == "errors") return " `sonde check` finds them.";
    if (profile_.run.is_checked) return why_check_lacks(metric);
    if (metric == "cpu" || metric == "samples") return " Record again with --cpu.";
    if (metric == "wall" || metric == "blocked") return " Record again with --wall.";
    if (metric == "mapped" && !profile_.run.tracks_pages) return " Record again with --pages.";
    if (metric != "mapped" && !find_heap_metric(metric) && !find_leak_metric(metric)) return "";
    if (!find("peak")) {
        return profile_.run.tracks_heap
                   ? " It was made with --heap, but the heap could not be seen: `sonde report` "
                     "says why."
                   : " Record again with --heap.";
    }
    return profile_.run.heap_sample != 0
               ? " Record again without --heap-sample."
               : " There was no leak scan: `sonde report --view leaks` says why.";
}

void Selection::fail_unknown(std::string_view metric) const {
    std::vector<std::string_view> names;
    names.reserve(measures_.size());
    for (const Measure& measure : measures_) names.emplace_back(measure.name);
    const std::string_view remedy = remedy_for_missing(metric);
    base::fail("the {} has no metric '{}'. It has: {}.{}",
               profile_.import.format.empty() ? "recording" : "file", metric,
               names.empty() ? "none" : fmt::to_string(fmt::join(names, ", ")),
               remedy.empty() ? base::suggest(metric, names) : remedy);
}

}  // namespace sonde::analysis
