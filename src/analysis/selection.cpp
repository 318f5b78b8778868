#include "analysis/selection.h"

#include <algorithm>
#include <array>

#include "analysis/arithmetic.h"
#include "base/error.h"

namespace sonde::analysis {
namespace {

using profile::MetricId;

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

}  // namespace

Selection::Selection(const profile::Profile& profile, const Filter& filter)
    : profile_(profile),
      filter_(filter),
      tasks_(select_tasks(profile, filter)),
      heap_(sum_heap(profile)) {
    add_sampled_measures();
    if (std::ranges::any_of(profile.processes, &profile::Process::heap_seen)) add_heap_measures();
}

void Selection::add_sampled_measures() {
    base::Table<MetricId, int64_t> values(profile_.metrics.size());
    base::Table<MetricId, int64_t> counts(profile_.metrics.size());
    for (const profile::Sample& sample : profile_.samples) {
        if (!tasks_.threads[sample.thread]) continue;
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
}

bool Selection::is_replaced(profile::ThreadId thread) const {
    return profile_.processes[profile_.threads[thread].process].ending == profile::Ending::exec;
}

std::vector<Charge> Selection::heap_charges(std::string_view metric) const {
    const auto field = find_heap_metric(metric)->field;
    if (!field && !peak_process_) return {};
    base::Table<profile::ThreadId, uint8_t> counts;
    for (const profile::ThreadId id : profile_.threads.ids()) {
        counts.add(tasks_.threads[id] && !(field == &SiteTotals::live && is_replaced(id)));
    }
    std::vector<Charge> charges;
    charges.reserve(profile_.heap_sites.size());
    for (const profile::SiteId id : profile_.heap_sites.ids()) {
        const profile::HeapSite& site = profile_.heap_sites[id];
        const int64_t value = field ? heap_.sites[id].*field : live_at_peak_[id];
        if (value != 0 && counts[site.thread]) charges.push_back({site.stack, site.thread, value});
    }
    return charges;
}

void Selection::add_heap_measures() {
    int64_t highest = 0;
    for (const profile::ProcessId id : profile_.processes.ids()) {
        if (!tasks_.processes[id] || heap_.peaks[id].bytes <= highest) continue;
        highest = heap_.peaks[id].bytes;
        peak_process_ = id;
    }
    if (peak_process_) {
        live_at_peak_ = live_bytes(profile_, *peak_process_, peak_of(*peak_process_).steps);
    }
    SiteTotals sums;
    int64_t peak = 0;
    for (const profile::SiteId id : profile_.heap_sites.ids()) {
        const profile::ThreadId thread = profile_.heap_sites[id].thread;
        if (!tasks_.threads[thread]) continue;
        const SiteTotals& site = heap_.sites[id];
        add(sums.allocations, site.allocations);
        add(sums.allocated, site.allocated);
        add(sums.temporaries, site.temporaries);
        if (!is_replaced(thread)) add(sums.live, site.live);
        if (peak_process_) add(peak, live_at_peak_[id]);
    }
    for (const HeapMetric& metric : heap_metrics) {
        if (find(metric.name)) continue;
        measures_.push_back({std::string(metric.name), std::string(metric.unit), 0,
                             metric.field ? sums.*metric.field : peak});
    }
}

const Measure* Selection::find(std::string_view metric) const {
    const auto found = std::ranges::find(measures_, metric, &Measure::name);
    return found == measures_.end() ? nullptr : &*found;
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
    if (!stored && find_heap_metric(measure->name)) {
        costs.charges = heap_charges(measure->name);
        return costs;
    }
    const bool counts_samples = !stored;
    if (counts_samples) stored = find_stored(profile_, "cpu");
    for (const profile::Sample& sample : profile_.samples) {
        const int64_t value = counts_samples ? sample.count : sample.value;
        if (sample.metric == stored && value != 0 && tasks_.threads[sample.thread]) {
            costs.charges.push_back({sample.stack, sample.thread, value});
        }
    }
    return costs;
}

void Selection::fail_unknown(std::string_view metric) const {
    std::string names;
    for (const Measure& measure : measures_) names += (names.empty() ? "" : ", ") + measure.name;
    std::string_view remedy;
    if (metric == "cpu" || metric == "samples") {
        remedy = " Record again with --cpu.";
    } else if (find_heap_metric(metric)) {
        remedy = profile_.run.tracks_heap
                     ? " It was made with --heap, but the heap could not be seen: `sonde report` "
                       "says why."
                     : " Record again with --heap.";
    }
    base::fail("the recording has no metric '{}'. It has: {}.{}", metric,
               names.empty() ? "none" : names, remedy);
}

}  // namespace sonde::analysis
