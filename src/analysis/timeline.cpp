#include "analysis/timeline.h"

#include <algorithm>
#include <charconv>
#include <numeric>
#include <set>

#include "analysis/arithmetic.h"
#include "analysis/clock.h"
#include "analysis/imported_heap.h"
#include "base/error.h"

namespace sonde::analysis {
namespace {

using profile::Pool;
using profile::Time;

void add_points(const Selection& selection, Timeline& line) {
    const profile::Profile& profile = selection.profile();
    const Window& window = selection.window();
    const bool counts_bytes = line.options.unit == TimeUnit::bytes;
    const size_t peak_steps = selection.peak_of(line.process, line.pool).steps;
    Snapshot now{.time = std::max(profile.processes[line.process].start, window.from)};
    int64_t traffic = 0;
    const auto placed = [&] {
        now.position = counts_bytes ? traffic : now.time;
        return now;
    };
    line.points.push_back(placed());
    for_each_step(profile, [&](const Step& step) {
        if (step.process != line.process || step.pool != line.pool || step.time > window.to) return;
        for (const profile::HeapRow& row : step.rows) {
            if (!selection.keeps(row.site, line.pool)) continue;
            add(now.useful, growth_of(row));
            now.extra += int64_t{row.extra_allocated} - row.extra_freed;
            add(traffic, static_cast<int64_t>(row.allocated + row.freed + row.extra_allocated +
                                              row.extra_freed));
        }
        now.time = std::max(now.time, step.time);
        now.steps = step.number;
        if (!window.has(step.time)) {
            line.points.front() = placed();
            return;
        }
        line.points.push_back(placed());
        if (step.number == peak_steps) line.peak = line.points.size() - 1;
    });
    const Time end = std::min(end_of(profile, line.process), window.to);
    if (!counts_bytes && end > now.time && !profile.import.has_only_snapshots) {
        now.time = end;
        line.points.push_back(placed());
    }
}

// The last point that is no later than a time, or else the first.
size_t point_at(const Timeline& line, Time time) {
    const auto next = std::ranges::upper_bound(line.points, time, {}, &Snapshot::time);
    return std::max<ptrdiff_t>(next - line.points.begin() - 1, 0);
}

int64_t position_of(const Timeline& line, Time time) {
    if (line.options.unit == TimeUnit::bytes) return line.points[point_at(line, time)].position;
    return std::clamp(time, line.points.front().time, line.points.back().time);
}

template <class Row>
std::vector<Row> rows_of(const std::vector<Row>& rows, profile::ProcessId process) {
    std::vector<Row> chosen;
    std::ranges::copy_if(rows, std::back_inserter(chosen),
                         [&](const Row& row) { return row.process == process; });
    std::ranges::stable_sort(chosen, {}, &Row::time);
    return chosen;
}

void add_resident(const Selection& selection, Timeline& line) {
    auto point = line.points.begin();
    int64_t bytes = 0;
    for (const profile::Usage& usage : rows_of(selection.profile().usage, line.process)) {
        if (usage.time > selection.window().to) break;
        for (; point != line.points.end() && point->time < usage.time; ++point) {
            point->resident = bytes;
        }
        bytes = static_cast<int64_t>(usage.resident_anonymous + usage.resident_files);
        if (usage.time <= selection.window().from) line.resident.clear();
        line.resident.push_back({position_of(line, usage.time), bytes});
    }
    for (; point != line.points.end(); ++point) point->resident = bytes;
}

void add_stacks(const profile::Profile& profile, Timeline& line) {
    const auto splits = rows_of(profile.memory_splits, line.process);
    if (splits.empty()) return;
    size_t nearest = 0;
    for (Snapshot& point : line.points) {
        while (nearest + 1 < splits.size() &&
               splits[nearest + 1].time / 2 + splits[nearest].time / 2 <= point.time) {
            ++nearest;
        }
        point.stacks = static_cast<int64_t>(splits[nearest].stacks);
    }
}

// A file of snapshots shows them all, under its own numbers, and nothing between them. It has a
// split for each if it measured the stacks.
void keep_to_snapshots(const profile::Profile& profile, Timeline& line) {
    if (line.points.size() > 1 && line.points.front().steps == 0) {
        line.points.erase(line.points.begin());
        line.peak -= line.peak != 0 ? 1 : 0;
    }
    const auto splits = rows_of(profile.memory_splits, line.process);
    line.options.stacks = !splits.empty();
    auto split = splits.begin();
    for (Snapshot& point : line.points) {
        while (split != splits.end() && split->time < point.time) ++split;
        if (split != splits.end()) point.stacks = static_cast<int64_t>(split++->stacks);
    }
    if (line.points[line.peak].useful == 0) {
        line.peak =
            std::ranges::max_element(line.points, {}, &Snapshot::total) - line.points.begin();
    }
    line.snapshots.resize(line.points.size());
    std::iota(line.snapshots.begin(), line.snapshots.end(), 0);
}

void add_marks(const Selection& selection, Timeline& line) {
    const profile::Profile& profile = selection.profile();
    for (const profile::Mark& mark : profile.marks) {
        if (profile.threads[mark.thread].process != line.process) continue;
        if (mark.time < selection.window().from || mark.time > selection.window().to) continue;
        line.marks.push_back({mark.time, position_of(line, mark.time), mark.name});
    }
    std::ranges::stable_sort(line.marks, {}, &Timeline::Mark::time);
}

// The highest point of each equal stretch of the clock, so that no spike is lost. Where the steps
// crowd into few stretches, points are added at equal distances in their order.
std::vector<size_t> thin(const Timeline& line) {
    const std::vector<Snapshot>& points = line.points;
    std::set<size_t> chosen = {0, line.peak, points.size() - 1};
    constexpr size_t stretches = most_snapshots - 3;
    const auto start = static_cast<double>(points.front().position);
    const double length = std::max(static_cast<double>(points.back().position) - start, 1.0);
    std::vector<size_t> highest(stretches);
    for (size_t i = 1; i < points.size(); ++i) {
        const double part = (static_cast<double>(points[i].position) - start) / length;
        size_t& best =
            highest[static_cast<size_t>(std::clamp(part * stretches, 0.0, stretches - 1.0))];
        if (best == 0 || points[i].useful > points[best].useful) best = i;
    }
    chosen.insert(highest.begin(), highest.end());
    const size_t spare = points.size() <= most_snapshots      ? points.size()
                         : chosen.size() < most_snapshots / 4 ? most_snapshots / 2
                                                              : 0;
    for (size_t i = 0; i < spare; ++i) chosen.insert(i * points.size() / spare);
    return {chosen.begin(), chosen.end()};
}

}  // namespace

int64_t Snapshot::total() const {
    int64_t sum = useful;
    add(sum, extra);
    add(sum, stacks);
    return sum;
}

Pool pool_of(const Selection& selection, std::string_view metric, std::string_view view) {
    if (!metric.empty() && metric != "peak" && metric != "mapped") {
        base::fail("{} shows live memory: --metric can be peak or mapped, not '{}'", view, metric);
    }
    require_heap(selection.profile(), view);
    selection.measure(metric.empty() ? "peak" : metric);
    return metric == "mapped" ? Pool::pages : Pool::heap;
}

profile::ProcessId main_process(const Selection& selection, Pool pool) {
    if (const auto process = selection.peak_process(pool)) return *process;
    std::optional<profile::ProcessId> last;
    for (const profile::ProcessId id : selection.profile().processes.ids()) {
        const bool has_heap = selection.profile().processes[id].heap_seen;
        if (has_heap && selection.tasks().processes[id]) last = id;
    }
    if (!last) base::fail("the heap of that process was not seen: `sonde report` says why");
    return *last;
}

Timeline timeline(const Selection& selection, std::string_view metric,
                  const TimelineOptions& options) {
    Timeline line{.options = options, .pool = pool_of(selection, metric, "a timeline")};
    line.measure = selection.measure(line.pool == Pool::heap ? "peak" : "mapped");
    line.process = main_process(selection, line.pool);
    if (const profile::Import& import = selection.profile().import; import.has_only_snapshots) {
        if (options.unit == TimeUnit::bytes && import.clock != profile::Clock::bytes) {
            base::fail("--time-unit B: a Massif file keeps the unit that it was made with, here {}",
                       unit_of(import.clock));
        }
        line.options.unit = TimeUnit::milliseconds;  // So that positions are the file's times.
        add_points(selection, line);
        keep_to_snapshots(selection.profile(), line);
        return line;
    }
    add_points(selection, line);
    add_resident(selection, line);
    if (options.stacks) add_stacks(selection.profile(), line);
    add_marks(selection, line);
    line.snapshots = thin(line);
    return line;
}

size_t find_point(const Selection& selection, const Timeline& line, const std::string& text) {
    const profile::Profile& profile = selection.profile();
    const profile::Clock clock = profile.import.clock;
    const auto mark = std::ranges::find(line.marks, text, &Timeline::Mark::name);
    if (text.empty()) return line.peak;
    if (mark != line.marks.end()) return point_at(line, mark->time);
    if (text == "peak") return line.peak;
    if (text == "start") return 0;
    if (text == "end") return line.points.size() - 1;
    const char* end = text.data() + text.size();
    if (size_t number = 0; std::from_chars(text.data(), end, number).ptr == end) {
        if (text.size() < 10 && number < line.snapshots.size()) return line.snapshots[number];
        base::fail("--at {0}: the snapshots are 0 to {1}. For a time, give its unit: {0}{2}.", text,
                   line.snapshots.size() - 1,
                   clock == profile::Clock::nanoseconds ? "s" : unit_of(clock));
    }
    const Time time =
        find_moment(profile, selection.tasks().processes, "--at", text, Repeat::first);
    const Time first = std::max<Time>(selection.window().from, 0);
    const Time last = std::min(selection.window().to, profile.run.duration);
    if (time < first || time > last) {
        base::fail("--at {}: the timeline runs from {} to {}", text, describe_moment(clock, first),
                   describe_moment(clock, last));
    }
    return point_at(line, time);
}

Costs live_at(const Selection& selection, const Timeline& line, size_t point) {
    Costs costs{line.measure,
                selection.live_charges(line.process, line.pool, line.points[point].steps)};
    costs.measure.total = line.points[point].useful;
    return costs;
}

}  // namespace sonde::analysis
