#include "analysis/diff/trial.h"

#include <algorithm>
#include <cmath>

#include "analysis/metric_samples.h"
#include "analysis/warnings.h"
#include "base/error.h"

namespace sonde::analysis {
namespace {

using StackVariances = base::Table<profile::StackId, double>;

// Observations arrive independently, so n of them vary by the root of n. Cost that was counted
// but not sampled is taken to vary as much as the rest.
StackVariances variances_of_samples(const Selection& selection, std::string_view metric) {
    const profile::Profile& profile = selection.profile();
    double observed = 0;
    double observations = 0;
    for_each_sample(selection, metric, [&](const profile::Sample& sample, int64_t value) {
        if (sample.count != 0) observed += std::abs(static_cast<double>(value));
        observations += sample.count;
    });
    StackVariances variances(profile.stacks.size());
    if (observations == 0) return variances;
    for_each_sample(selection, metric, [&](const profile::Sample& sample, int64_t value) {
        if (!profile.metrics[sample.metric].is_sampled) return;
        const double size = std::abs(static_cast<double>(value));
        variances[sample.stack] +=
            size * (sample.count != 0 ? size / sample.count : observed / observations);
    });
    return variances;
}

// A block is seen with the chance p = 1 - exp(-size / interval), and then counts 1 / p times. So
// each adds 1 / p - 1 to the variance of the count.
StackVariances variances_of_blocks(const Selection& selection, const Costs& costs) {
    const profile::Profile& profile = selection.profile();
    const auto interval = static_cast<double>(profile.run.heap_sample);
    base::Table<profile::StackId, std::pair<double, double>> blocks_and_bytes(
        profile.stacks.size());
    for (const profile::SiteId id : profile.heap_sites.ids()) {
        auto& [blocks, bytes] = blocks_and_bytes[profile.heap_sites[id].stack];
        blocks += static_cast<double>(selection.totals_of(id).allocations);
        bytes += static_cast<double>(selection.totals_of(id).allocated);
    }
    StackVariances variances(profile.stacks.size());
    for (const Charge& charge : costs.charges) {
        const auto [blocks, bytes] = blocks_and_bytes[charge.stack];
        const double size = std::max(1.0, blocks > 0 ? bytes / blocks : 0);
        variances[charge.stack] += std::abs(static_cast<double>(charge.value)) *
                                   (costs.measure.unit == "bytes" ? size : 1) /
                                   std::expm1(size / interval);
    }
    return variances;
}

// As charges, variances add up by function just as costs do.
void store_variances(Trial& trial, const StackVariances& variances) {
    constexpr double whole = 1e15;
    double sum = 0;
    for (const double variance : variances) sum += variance;
    if (sum < 1) return;
    trial.variance_unit = sum / whole;
    for (const profile::StackId id : variances.ids()) {
        const int64_t value = std::llround(variances[id] / trial.variance_unit);
        if (value != 0) trial.variances.charges.push_back({id, {}, value});
        trial.variances.measure.total += value;
    }
}

std::string_view own_name_for(const Selection& selection, std::string_view metric) {
    if (metric.empty() || selection.find(metric)) return metric;
    for (const Measure& measure : selection.measures()) {
        if (is_same_metric(measure.name, metric)) return measure.name;
    }
    return metric;
}

}  // namespace

bool is_same_metric(std::string_view a, std::string_view b) {
    const auto usual = [](std::string_view name) -> std::string_view {
        // perf's marks of precision, and its mark for user mode, which is all that Sonde may count.
        const size_t colon = name.rfind(':');
        if (colon != name.npos && name.find_first_not_of("upPH", colon + 1) == name.npos) {
            name = name.substr(0, colon);
        }
        if (name == "cpu-clock" || name == "task-clock") return "cpu";
        if (name == "cpu-cycles") return "cycles";
        return name == "Ir" ? "instructions" : name;
    };
    return usual(a) == usual(b);
}

Trial make_trial(Side side, std::string name, const Selection& selection, std::string_view metric) {
    Trial trial{.side = side,
                .name = std::move(name),
                .warnings = warnings(selection),
                .measures = selection.measures(),
                .is_filtered = !selection.filter().keeps_all()};
    if (trial.measures.empty()) {
        base::fail("nothing was measured{}",
                   trial.warnings.empty() ? "" : ": " + trial.warnings.front().text);
    }
    trial.costs = selection.costs(own_name_for(selection, metric));
    const Measure& measure = trial.costs.measure;
    trial.is_of_heap = !is_of_samples(selection.profile(), measure.name);
    if (selection.profile().run.is_counted) return trial;
    if (!trial.is_of_heap) {
        store_variances(trial, variances_of_samples(selection, measure.name));
    } else if (measure.is_estimate && selection.profile().run.heap_sample != 0) {
        store_variances(trial, variances_of_blocks(selection, trial.costs));
    }
    return trial;
}

void keep_code(Trial& trial, profile::Profile profile) {
    const auto release = [](auto&... rows) { (std::decay_t<decltype(rows)>().swap(rows), ...); };
    profile::Profile& kept = trial.profile = std::move(profile);
    release(kept.heap_sites, kept.heap_steps, kept.heap_rows, kept.lifetime_rows, kept.leak_scans,
            kept.leak_rows, kept.code_blocks, kept.source_texts);
    release(kept.instructions, kept.instruction_frames, kept.code_runs, kept.executions,
            kept.instruction_events, kept.leftover_arcs, kept.call_times, trial.costs.instructions);
    if (kept.import.callers != profile::Callers::arcs) release(kept.samples);
}

}  // namespace sonde::analysis
