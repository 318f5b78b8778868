#include "analysis/counts/call_figures.h"

#include <algorithm>

#include "analysis/arithmetic.h"
#include "analysis/counts/physical_frames.h"

namespace sonde::analysis {

base::Table<profile::FunctionId, int64_t> calls_by_function(const Selection& selection) {
    const profile::Profile& profile = selection.profile();
    base::Table<profile::FunctionId, int64_t> calls;
    if (selection.total("calls") <= 0) return calls;
    calls.resize(profile.functions.size());
    const auto function_of = [&](profile::FrameId frame) {
        return profile.lines_of(frame).front().function;
    };
    const Costs costs = selection.costs("calls");
    for (const Charge& charge : costs.charges) {
        if (charge.stack == profile::StackId::empty) continue;
        add(calls[function_of(profile.stacks[charge.stack].frame)], charge.value);
    }
    for (const Detail& detail : costs.details) {
        add(calls[function_of(detail.callee)], detail.self);
        add(calls[detail.holder], -detail.self);
    }
    return calls;
}

base::Table<profile::FunctionId, CallDuration> call_durations(const Selection& selection) {
    constexpr double picoseconds_per_ns = 1000;
    const profile::Profile& profile = selection.profile();
    base::Table<profile::FunctionId, CallDuration> durations;
    if (profile.call_times.empty()) return durations;
    durations.resize(profile.functions.size());
    const auto in_ns = [](int64_t time) { return static_cast<double>(time) / picoseconds_per_ns; };
    for (const profile::CallTimes& row : profile.call_times) {
        if (row.returns <= 0 || !selection.has(row)) continue;
        CallDuration& sum = durations[host_of(profile, row.callee)];
        const double shortest = std::max(in_ns(row.shortest), 0.0);
        sum.shortest = sum.returns == 0 ? shortest : std::min(sum.shortest, shortest);
        sum.longest = std::max(sum.longest, in_ns(row.longest));
        sum.mean += in_ns(row.sum);
        add(sum.returns, row.returns);
    }
    for (CallDuration& sum : durations) {
        if (sum.returns > 0) sum.mean = std::max(sum.mean / static_cast<double>(sum.returns), 0.0);
    }
    return durations;
}

}  // namespace sonde::analysis
