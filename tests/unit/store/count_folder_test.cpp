#include "store/count_folder.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace sonde::store {
namespace {

using profile::Profile;
using profile::Time;

// Each thread's sums up to a moment: the slow, obvious way.
std::map<std::array<uint32_t, 5>, int64_t> sums_until(const Profile& profile, Time end) {
    std::map<std::array<uint32_t, 5>, int64_t> sums;
    const auto add = [&](uint32_t kind, const auto& row, auto a, auto b, auto c, int64_t value) {
        if (row.time > end) return;
        sums[{kind, base::index(row.thread), base::index(a), base::index(b), base::index(c)}] +=
            value;
    };
    for (const auto& row : profile.samples) add(0, row, row.stack, row.metric, 0, row.value);
    for (const auto& row : profile.executions) {
        add(1, row, row.run, 0, 0, row.count);
        add(2, row, row.run, 0, 0, row.jumps);
    }
    for (const auto& row : profile.instruction_events) {
        add(3, row, row.run, row.instruction, row.metric, row.value);
    }
    for (const auto& row : profile.leftover_arcs) {
        add(4, row, row.site, row.callee, row.metric, row.self);
        add(5, row, row.site, row.callee, row.metric, row.total);
    }
    for (const auto& row : profile.call_times) {
        add(6, row, row.callee, 0, 0, row.returns);
        add(7, row, row.callee, 0, 0, row.sum);
    }
    return sums;
}

void collect_at(Time time, Profile& profile) {
    std::mt19937 random(time);
    const auto pick = [&] { return static_cast<uint32_t>(random() % 3); };
    const auto value = [&] { return static_cast<int64_t>(1 + random() % 100); };
    for (int i = 0; i < 20; ++i) {
        const profile::ThreadId thread{pick()};
        const profile::MetricId metric{pick()};
        const profile::CodeRunId run{pick()};
        const profile::FrameId callee{pick()};
        profile.samples.push_back({time, thread, profile::StackId{pick()}, metric, 1, value()});
        profile.executions.push_back({time, thread, run, value(), value()});
        profile.instruction_events.push_back({time, thread, run, pick(), metric, value()});
        profile.leftover_arcs.push_back(
            {time, thread, profile::FrameId{pick()}, callee, metric, value(), value()});
        profile.call_times.push_back({time, thread, callee, value(), value(), time, time});
    }
    if (time == 17) profile.marks.push_back({time});
    if (time == 60) profile.zeroings.push_back({{}, 18, time});
}

TEST(CountFolder, KeepsEverySumAtMarksAndZeroings) {
    Profile whole;
    whole.stacks.resize(3);
    whole.frames.resize(3);
    whole.code_runs.resize(3);
    Profile folded = whole;
    CountFolder folder;
    for (Time time = 1; time <= 100; ++time) {
        collect_at(time, whole);
        collect_at(time, folded);
        if (time % 25 == 0) folder.fold(folded);
        if (time % 50 == 0) folder.end_stretch(folded);
    }
    for (const Time end : {17, 50, 60, 100})
        EXPECT_EQ(sums_until(folded, end), sums_until(whole, end));
    EXPECT_EQ(folded.executions.size(), 4 * 3 * 3);  // Parts, threads and runs.
    EXPECT_EQ(std::ranges::min(folded.call_times, {}, &profile::CallTimes::shortest).shortest, 1);
    EXPECT_EQ(std::ranges::max(folded.call_times, {}, &profile::CallTimes::longest).longest, 100);
}

}  // namespace
}  // namespace sonde::store
