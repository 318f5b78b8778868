#include "analysis/machine_use.h"

#include <algorithm>

namespace sonde::analysis {
namespace {

using profile::Usage;

template <class Number>
void add_increase(Number& sum, Number before, Number after) {
    sum = static_cast<Number>(static_cast<uint64_t>(sum) +
                              static_cast<uint64_t>(std::max(after, before)) -
                              static_cast<uint64_t>(before));
}

void add_increases(Usage& sum, const Usage& before, const Usage& after) {
    const auto each = [&](auto... totals) {
        (add_increase(sum.*totals, before.*totals, after.*totals), ...);
    };
    each(&Usage::user_time, &Usage::system_time, &Usage::minor_faults, &Usage::major_faults,
         &Usage::voluntary_switches, &Usage::involuntary_switches, &Usage::bytes_read,
         &Usage::bytes_written, &Usage::read_calls, &Usage::write_calls);
}

}  // namespace

std::vector<Usage> machine_use(const Selection& selection, size_t count) {
    const profile::Profile& profile = selection.profile();
    const Window& window = selection.window();
    const profile::Time start = std::max<profile::Time>(window.from, 0);
    const profile::Time end = std::min(window.to, profile.run.duration);
    if (profile.usage.empty() || end <= start) return {};

    std::vector<Usage> rows = profile.usage;
    std::ranges::stable_sort(rows, {}, &Usage::time);
    base::Table<profile::ProcessId, std::optional<Usage>> latest(profile.processes.size());
    std::vector<Usage> stretches(count);
    auto row = rows.begin();
    for (size_t i = 0; i < count; ++i) {
        Usage& stretch = stretches[i];
        stretch.time = i + 1 == count ? end
                                      : start + (end - start) / std::ssize(stretches) *
                                                    static_cast<int64_t>(i + 1);
        for (; row != rows.end() && row->time <= stretch.time; ++row) {
            if (!selection.tasks().processes[row->process]) continue;
            // In a later part of a rotated run, the first row holds the earlier parts' totals too.
            const bool is_older = profile.processes[row->process].start < profile.run.begin;
            if (window.has(row->time))
                add_increases(stretch, latest[row->process].value_or(is_older ? *row : Usage()),
                              *row);
            latest[row->process] = *row;
        }
        for (const std::optional<Usage>& usage : latest) {
            if (!usage || end_of(profile, usage->process) < stretch.time) continue;
            stretch.resident_anonymous += usage->resident_anonymous;
            stretch.resident_files += usage->resident_files;
        }
    }
    return stretches;
}

std::vector<Usage> machine_use_over_time(const Selection& selection) {
    if (!selection.profile().import.format.empty()) return {};
    // The kernel counts CPU time in hundredths of a second.
    constexpr profile::Time shortest_stretch = 200'000'000;
    const profile::Time length = length_of(selection.profile(), selection.window());
    return machine_use(selection, std::clamp<profile::Time>(length / shortest_stretch, 1, 20));
}

bool has_only_machine_use(const Selection& selection) {
    return !selection.find("peak") && !selection.profile().usage.empty();
}

}  // namespace sonde::analysis
