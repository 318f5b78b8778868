#include "analysis/site_history.h"

#include <algorithm>
#include <set>

#include "analysis/arithmetic.h"

namespace sonde::analysis {
namespace {

// The origins of a timeline's sites, numbered in the order of their lines.
struct SiteOrigins {
    std::vector<uint32_t> lines;
    base::Table<profile::SiteId, uint32_t> numbers;  // Or `Origins::none`.
};

SiteOrigins number_origins(const Selection& selection, const Origins& origins, profile::Pool pool) {
    const profile::Profile& profile = selection.profile();
    SiteOrigins result;
    std::vector<uint32_t> number_of_line(profile.lines.size(), Origins::none);
    for (const profile::SiteId id : profile.heap_sites.ids()) {
        const uint32_t line =
            selection.keeps(id, pool) ? origins[profile.heap_sites[id].stack].line : Origins::none;
        result.numbers.add(line);
        if (line != Origins::none) number_of_line[line] = 0;
    }
    for (uint32_t line = 0; line < number_of_line.size(); ++line) {
        if (number_of_line[line] == Origins::none) continue;
        number_of_line[line] = static_cast<uint32_t>(result.lines.size());
        result.lines.push_back(line);
    }
    for (uint32_t& number : result.numbers) {
        if (number != Origins::none) number = number_of_line[number];
    }
    return result;
}

// Calls `visit` at each snapshot, with what each origin then holds.
void replay_snapshots(const profile::Profile& profile, const Timeline& timeline,
                      const SiteOrigins& origins, auto visit) {
    std::vector<int64_t> live(origins.lines.size());
    auto next = timeline.snapshots.begin();
    const auto visit_before = [&](size_t step) {
        for (; next != timeline.snapshots.end() && timeline.points[*next].steps < step; ++next) {
            visit(live);
        }
    };
    for_each_step(profile, [&](const Step& step) {
        if (step.process != timeline.process || step.pool != timeline.pool) return;
        visit_before(step.number);
        for (const profile::HeapRow& row : step.rows) {
            const uint32_t number = origins.numbers[row.site];
            if (number != Origins::none) add(live[number], growth_of(row));
        }
    });
    visit_before(SIZE_MAX);
}

}  // namespace

std::vector<size_t> charted_points(const Timeline& timeline) {
    constexpr size_t stretches = 200;
    const std::vector<Snapshot>& points = timeline.points;
    const auto start = static_cast<double>(points.front().time);
    const double length = std::max(static_cast<double>(points.back().time) - start, 1.0);
    const auto stretch_of = [&](size_t i) {
        if (points.size() <= 2 * stretches) return i;
        const double part = (static_cast<double>(points[i].time) - start) / length;
        return static_cast<size_t>(std::clamp(part * stretches, 0.0, stretches - 1.0));
    };
    std::set<size_t> chosen = {0, timeline.peak};
    for (size_t i = 0, highest = 0; i < points.size(); ++i) {
        if (points[i].useful > points[highest].useful) highest = i;
        if (i + 1 < points.size() && stretch_of(i + 1) == stretch_of(i)) continue;
        chosen.insert({std::exchange(highest, i + 1), i});
    }
    return {chosen.begin(), chosen.end()};
}

std::vector<SiteHistory> site_histories(const Selection& selection, const Origins& origins,
                                        const Timeline& timeline, size_t most_sites) {
    const profile::Profile& profile = selection.profile();
    const SiteOrigins numbered = number_origins(selection, origins, timeline.pool);
    std::vector<int64_t> highest(numbered.lines.size());
    replay_snapshots(profile, timeline, numbered, [&](const std::vector<int64_t>& live) {
        for (size_t i = 0; i < live.size(); ++i) highest[i] = std::max(highest[i], live[i]);
    });

    std::vector<uint32_t> top;
    for (uint32_t i = 0; i < highest.size(); ++i) {
        if (highest[i] > 0) top.push_back(i);
    }
    std::ranges::stable_sort(top, std::greater(), [&](uint32_t i) { return highest[i]; });
    top.resize(std::min(top.size(), most_sites));

    std::vector<SiteHistory> histories;
    histories.reserve(top.size());
    for (const uint32_t i : top) histories.push_back({profile.lines[numbered.lines[i]]});
    replay_snapshots(profile, timeline, numbered, [&](const std::vector<int64_t>& live) {
        for (size_t i = 0; i < top.size(); ++i) histories[i].bytes.push_back(live[top[i]]);
    });
    return histories;
}

}  // namespace sonde::analysis
