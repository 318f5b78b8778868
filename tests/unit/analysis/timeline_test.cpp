#include "analysis/timeline.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "analysis/growth.h"
#include "analysis/histograms.h"
#include "analysis/residency.h"
#include "analysis/site_history.h"
#include "unit/analysis/profile_builder.h"

namespace sonde::analysis {
namespace {

class Memory : public ::testing::Test, protected testing::ProfileBuilder {};

TEST_F(Memory, BlocksFromMissingPartsAreAliveButWereNotSeenAllocated) {
    allocate({"cache"}, 10);
    allocate({"cache"}, 500, 50);
    profile.heap_steps.back().is_opening = true;

    const Selection selection(profile);
    const Lifetime all = lifetimes(selection, Origins(profile), "", {}).all;
    EXPECT_EQ(selection.total("allocations"), 1);
    EXPECT_EQ(all.allocations, 1);
    EXPECT_EQ(all.allocated, 10);
    EXPECT_EQ(all.alive.blocks, 51);
}

TEST_F(Memory, AChartKeepsTheFallAfterASpike) {
    for (int i = 0; i < 500; ++i) release(allocate({"churn"}, 10), 10);
    allocate({"keep"}, 7);
    release(allocate({"spike"}, 1000), 1000);
    wait(1'000'000);
    const Selection selection(profile);
    Timeline line = timeline(selection, "", {});
    line.snapshots = charted_points(line);
    const auto sites = site_histories(selection, Origins(profile), line, 5);
    ASSERT_EQ(sites.size(), 2);
    EXPECT_EQ(sites[0].bytes, (std::vector<int64_t>{0, 1000, 0, 0}));
    EXPECT_EQ(sites[1].bytes, (std::vector<int64_t>{0, 7, 7, 7}));
    EXPECT_EQ(line.points[line.snapshots[2]].time, line.points[line.peak].time + 1);
}

TEST_F(Memory, ThinningKeepsThePeakAndEverySnapshotAddsUp) {
    std::minstd_rand random(7);
    std::vector<std::pair<profile::SiteId, int64_t>> live;
    std::vector<int64_t> heights = {0};
    for (int i = 0; i < 1500; ++i) {
        wait(static_cast<profile::Time>(random() % 1000));
        if (live.empty() || random() % 2 == 0) {
            const auto size = static_cast<int64_t>(1 + random() % 5000);
            live.emplace_back(allocate({"main"}, size), size);
            heights.push_back(heights.back() + size);
        } else {
            release(live.back().first, live.back().second);
            heights.push_back(heights.back() - live.back().second);
            live.pop_back();
        }
    }
    const Selection selection(profile);
    for (const TimeUnit unit : {TimeUnit::milliseconds, TimeUnit::bytes}) {
        const Timeline line = timeline(selection, "", {unit});
        EXPECT_LE(line.snapshots.size(), most_snapshots);
        EXPECT_GE(line.snapshots.size(), most_snapshots / 2);
        EXPECT_EQ(line.points[line.peak].useful, std::ranges::max(heights));
        EXPECT_TRUE(std::ranges::binary_search(line.snapshots, line.peak));
        for (const size_t index : line.snapshots) {
            int64_t sum = 0;
            for (const Charge& charge : live_at(selection, line, index).charges)
                sum += charge.value;
            EXPECT_EQ(sum, heights[index]);
        }
    }
}

TEST_F(Memory, AtTakesAMarkATimeOrASnapshot) {
    allocate({"main"}, 10);
    mark("ready");
    wait(1000);
    release(allocate({"main"}, 90), 90);
    profile.memory_splits = {{.time = 1, .stacks = 4096}, {.time = 1002, .stacks = 8192}};
    const Selection selection(profile);
    const Timeline line = timeline(selection, "", {.stacks = true});
    EXPECT_EQ(find_point(selection, line, ""), 2U);
    EXPECT_EQ(find_point(selection, line, "ready"), 1U);
    EXPECT_EQ(find_point(selection, line, "900ns"), 1U);
    EXPECT_EQ(find_point(selection, line, "3"), 3U);
    EXPECT_EQ(line.points[1].total(), 4106);
    EXPECT_EQ(line.points[2].stacks, 8192);
}

TEST(Trend, TellsALeakFromACache) {
    const auto judge = [](const std::vector<int64_t>& series) { return trend_of(series); };
    EXPECT_EQ(judge({0, 9, 21, 30, 41, 50, 58, 70, 80, 91, 100}), Trend::steady);
    EXPECT_EQ(judge({0, 40, 70, 90, 99, 100, 100, 100, 100, 100, 100}), Trend::levelled);
    EXPECT_EQ(judge({0, 0, 0, 0, 0, 0, 0, 0, 100, 100, 100}), Trend::jump);
    EXPECT_EQ(judge({0, 80, 10, 90, 5, 70, 0, 60, 10, 90, 40}), Trend::uneven);
    EXPECT_EQ(judge({5, 80, 10, 90, 5, 70, 0, 60, 10, 90, 5}), Trend::flat);
    EXPECT_EQ(judge({5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 0}), Trend::shrinking);
}

TEST_F(Memory, GrowthLeavesOutStartUpAndTeardown) {
    std::vector<profile::SiteId> sites = {allocate({{"load", 1}}, 100)};
    for (int i = 0; i < 100; ++i) {
        wait(999);
        sites.push_back(allocate({{"serve", 2}}, 100));
    }
    wait(500);
    for (const profile::SiteId site : sites) release(site, 100);
    end_process();
    const Origins origins(profile);
    const Growth usual = growth(Selection(profile), origins, "", {});
    EXPECT_TRUE(usual.skips_start_up && usual.skips_teardown);
    ASSERT_EQ(usual.gains.size(), 1U);
    EXPECT_EQ(usual.grown.top()[0].place.line, 2U);
    EXPECT_EQ(usual.gains[0].bytes(), 8000);
    EXPECT_EQ(usual.gains[0].blocks, 80);
    EXPECT_EQ(trend_of(usual.gains[0].series), Trend::steady);

    const Growth late =
        growth(Selection(profile, {.from = "50001ns", .to = "end"}), origins, "", {});
    EXPECT_EQ(late.all.bytes(), -5100);
    EXPECT_EQ(late.shrunk.top().at(0).value, 5000);
}

TEST_F(Memory, SizesAndLifetimesAddUpByLine) {
    const auto small = allocate({{"small", 1}}, 24, 3);
    allocate({{"large", 2}}, 33);
    map_pages({"main"}, 4096);
    release(small, 8, 0, 0);
    release(small, 8, 0, 3);
    const Selection selection(profile);
    const Origins origins(profile);
    const std::vector<SizeBucket> buckets = sizes(selection, origins, "", 3).buckets;
    ASSERT_EQ(buckets.size(), 4U);
    EXPECT_EQ(buckets[0].allocations, 3);
    EXPECT_EQ(buckets[0].at_peak, 24);
    EXPECT_EQ(buckets[3].smallest, 33U);
    EXPECT_EQ(buckets[3].sites.at(0).place.line, 2U);

    const Lifetimes lives = lifetimes(selection, origins, "", {});
    EXPECT_EQ(lives.rows.at(0).freed, (std::array<int64_t, 8>{1, 0, 0, 1}));
    EXPECT_EQ(lives.rows.at(0).alive.bytes, 8);
    EXPECT_EQ(lives.all.blocks(), 4);
}

TEST_F(Memory, ResidentPartsAddUpToTheHighWaterMark) {
    allocate({"main"}, 5000);
    profile.memory_splits = {{.time = 1, .allocator = 600, .files = 200, .requested = 500}};
    profile.usage = {{.time = 1, .resident_highest = 1000}};
    Residency split = main_residency(Selection(profile)).value();
    EXPECT_EQ(split.parts, (std::array<int64_t, 8>{500, 100, 0, 0, 0, 200, 0, 200}));
    EXPECT_TRUE(split.misses_heap_peak);

    profile.memory_splits.push_back({.time = 1, .allocator = 790, .files = 200, .requested = 5000});
    // A slightly larger split with an empty heap says less.
    profile.memory_splits.push_back({.time = 1, .allocator = 790, .files = 210});
    split = main_residency(Selection(profile)).value();
    EXPECT_EQ(split.parts, (std::array<int64_t, 8>{790, 0, 0, 0, 0, 200, 0, 10}));
    EXPECT_EQ(split.untouched, 4210);
    EXPECT_FALSE(split.misses_heap_peak);
}

TEST_F(Memory, AHighWaterMarkFromBeforeAnAttachDoesNotCount) {
    allocate({"main"}, 8);
    profile.run.is_attached = true;
    profile.memory_splits = {{.time = 1, .allocator = 600}};
    profile.usage = {{1, process, 600, 0, 9000}};
    EXPECT_EQ(main_residency(Selection(profile)).value().highest, 600);
}

}  // namespace
}  // namespace sonde::analysis
