#include "analysis/residency.h"

#include <algorithm>

#include "analysis/arithmetic.h"

namespace sonde::analysis {
namespace {

using profile::MemorySplit;
using profile::ProcessId;

// The heap is as good as at its peak with this much of it.
constexpr double nearly_peak = 0.9;
// A split is as good as the largest if it explains this much of the highest resident size.
constexpr double nearly_all = 0.95;

// No real size comes near the limit, which keeps a damaged file's sums from overflowing.
int64_t bounded(uint64_t bytes) { return static_cast<int64_t>(std::min(bytes, uint64_t{1} << 59)); }

int64_t sum_of(const MemorySplit& split) {
    return bounded(split.allocator) + bounded(split.mappings) + bounded(split.static_data) +
           bounded(split.stacks) + bounded(split.files) + bounded(split.profiler);
}

const MemorySplit* largest_split(const Selection& selection, std::optional<ProcessId> process) {
    // Massif's splits have the stacks alone.
    if (selection.profile().import.has_only_snapshots) return nullptr;
    const MemorySplit* largest = nullptr;
    for (const MemorySplit& split : selection.profile().memory_splits) {
        if (process ? split.process != process : !selection.tasks().processes[split.process]) {
            continue;
        }
        if (!selection.window().has(split.time)) continue;
        if (!largest || sum_of(split) > sum_of(*largest)) largest = &split;
    }
    return largest;
}

// The kernel's high-water mark counts only where it rose in sight: it may be from before the
// window, or from before an attach.
int64_t highest_resident(const Selection& selection, ProcessId process) {
    const profile::Profile& profile = selection.profile();
    std::optional<uint64_t> old_mark;
    if (!profile.run.is_attached || profile.processes[process].parent) old_mark = 0;
    uint64_t highest = 0;
    for (const profile::Usage& usage : profile.usage) {
        if (usage.process != process || usage.time > selection.window().to) continue;
        const bool is_inside = selection.window().has(usage.time);
        if (!is_inside || !old_mark) old_mark = usage.resident_highest;
        if (!is_inside) continue;
        highest = std::max(highest, usage.resident_anonymous + usage.resident_files);
        if (usage.resident_highest > *old_mark) highest = std::max(highest, usage.resident_highest);
    }
    return bounded(highest);
}

// An allocator keeps its pages, so the largest split is often the last, when the heap is empty and
// exiting has touched a little more code. One of about that size with a fuller heap says more.
const MemorySplit* fullest_split(const Selection& selection, const MemorySplit* split,
                                 int64_t highest) {
    const MemorySplit* largest = split;
    for (const MemorySplit& other : selection.profile().memory_splits) {
        if (other.process == split->process && selection.window().has(other.time) &&
            other.requested > split->requested && share(sum_of(other), highest) >= nearly_all) {
            split = &other;
        }
    }
    return share(bounded(largest->requested), bounded(split->requested)) < nearly_peak ? split
                                                                                       : largest;
}

std::optional<Residency> account(const Selection& selection, const MemorySplit* split) {
    if (!split) return std::nullopt;
    const int64_t highest = std::max(sum_of(*split), highest_resident(selection, split->process));
    split = fullest_split(selection, split, highest);
    const int64_t requested = bounded(split->requested);
    const int64_t heap = std::min(requested, bounded(split->allocator));
    const HeapPeak& peak = selection.peak_of(split->process);
    return Residency{
        .process = split->process,
        .time = split->time,
        .highest = highest,
        .parts = {heap, bounded(split->allocator) - heap, bounded(split->mappings),
                  bounded(split->static_data), bounded(split->stacks), bounded(split->files),
                  bounded(split->profiler), highest - sum_of(*split)},
        .requested = requested,
        .untouched = requested - heap,
        .misses_heap_peak =
            static_cast<double>(requested) < nearly_peak * static_cast<double>(peak.bytes)};
}

}  // namespace

bool has_older_blocks(const profile::Profile& profile, ProcessId process) {
    const profile::Process& row = profile.processes[process];
    return row.parent ? profile.processes[*row.parent].pid != row.pid : profile.run.is_attached;
}

std::optional<Residency> residency_of(const Selection& selection, ProcessId process) {
    return account(selection, largest_split(selection, process));
}

std::optional<Residency> main_residency(const Selection& selection) {
    const MemorySplit* split = largest_split(selection, selection.peak_process());
    return account(selection, split ? split : largest_split(selection, std::nullopt));
}

}  // namespace sonde::analysis
