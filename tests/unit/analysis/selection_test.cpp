#include "analysis/selection.h"

#include <gtest/gtest.h>

#include <random>

#include "base/error.h"
#include "unit/analysis/profile_builder.h"

namespace sonde::analysis {
namespace {

using testing::ProfileBuilder;
using ByLeaf = std::map<std::string, int64_t>;

ByLeaf by_leaf(const Selection& selection, std::string_view metric) {
    ByLeaf sums;
    for (const Charge& charge : selection.costs(metric).charges) {
        sums[testing::names_of(selection.profile(), charge.stack).back()] += charge.value;
    }
    return sums;
}

std::string error_of(const profile::Profile& profile, const Filter& filter, const char* metric) {
    try {
        Selection(profile, filter).costs(metric);
    } catch (const base::Error& error) {
        return error.what();
    }
    return "";
}

TEST(Selection, SystemTimeCountsAsCpuButNotAsSamples) {
    ProfileBuilder builder;
    builder.sample({"main"}, 1000);
    builder.sample({"[kernel]"}, 500, 0);
    builder.allocate({"main"}, 8);
    const Selection selection(builder.profile);
    EXPECT_EQ(selection.costs("").measure.name, "cpu");
    EXPECT_EQ(selection.total("cpu"), 1500);
    EXPECT_EQ(by_leaf(selection, "samples"), (ByLeaf{{"main", 1}}));
}

TEST(Selection, PeakIsTheFirstHighestMoment) {
    ProfileBuilder builder;
    builder.allocate({"kept"}, 100);
    builder.release(builder.allocate({"first"}, 50), 50, 1);
    builder.release(builder.allocate({"equal"}, 50), 50);
    builder.allocate({"late"}, 20);
    const Selection selection(builder.profile);
    EXPECT_EQ(selection.costs("").measure.name, "peak");
    EXPECT_EQ(by_leaf(selection, "peak"), (ByLeaf{{"kept", 100}, {"first", 50}}));
    EXPECT_EQ(by_leaf(selection, "unfreed"), (ByLeaf{{"kept", 100}, {"late", 20}}));
    EXPECT_EQ(by_leaf(selection, "temporary"), (ByLeaf{{"first", 1}}));
    EXPECT_EQ(selection.total("allocations"), 4);
    EXPECT_EQ(selection.total("allocated"), 220);
}

TEST(Selection, PeakIsOneProcessAndExecLeavesNothingUnfreed) {
    ProfileBuilder builder;
    builder.allocate({"small"}, 100);
    builder.profile.processes[builder.process].ending = profile::Ending::exec;
    builder.start_process(101, "child");
    builder.allocate({"large"}, 300);
    EXPECT_EQ(by_leaf(Selection(builder.profile), "peak"), (ByLeaf{{"large", 300}}));
    EXPECT_EQ(Selection(builder.profile).total("unfreed"), 300);
    EXPECT_EQ(Selection(builder.profile).total("allocated"), 400);
    EXPECT_EQ(Selection(builder.profile, {.process = "100"}).total("peak"), 100);
    EXPECT_EQ(Selection(builder.profile, {.process = "ch*"}).total("allocated"), 300);
    EXPECT_EQ(Selection(builder.profile, {.thread = "app"}).total("peak"), 100);
}

TEST(Selection, AThreadsPeakIsItsPartOfTheProcesss) {
    ProfileBuilder builder;
    builder.allocate({"main"}, 100);
    builder.start_thread(7, "worker");
    builder.allocate({"work"}, 30);
    EXPECT_EQ(by_leaf(Selection(builder.profile, {.thread = "7"}), "peak"), (ByLeaf{{"work", 30}}));
}

TEST(Selection, MappedPagesHaveAPeakOfTheirOwn) {
    ProfileBuilder builder;
    builder.release(builder.allocate({"block"}, 100), 100);
    EXPECT_TRUE(error_of(builder.profile, {}, "mapped").ends_with("Record again with --pages."));
    builder.release(builder.map_pages({"arena"}, 8192), 4096);
    const Selection selection(builder.profile);
    EXPECT_EQ(by_leaf(selection, "mapped"), (ByLeaf{{"arena", 8192}}));
    EXPECT_EQ(selection.total("mapped"), 8192);
    for (const char* metric : {"peak", "allocated"}) {
        EXPECT_EQ(by_leaf(selection, metric), (ByLeaf{{"block", 100}}));
    }
    EXPECT_EQ(selection.total("allocations"), 1);
    EXPECT_EQ(selection.total("unfreed"), 0);
}

TEST(Selection, ASampledHeapHasEstimatesAndNoTemporaries) {
    ProfileBuilder builder;
    builder.profile.run.heap_sample = 4096;
    builder.allocate({"main"}, 8192);
    builder.map_pages({"main"}, 8192);
    const Selection selection(builder.profile);
    EXPECT_TRUE(selection.measure("peak").is_estimate);
    EXPECT_FALSE(selection.measure("mapped").is_estimate);
    for (const char* metric : {"temporary", "definite"}) {
        EXPECT_TRUE(error_of(builder.profile, {}, metric).ends_with("without --heap-sample."));
    }
}

TEST(Selection, AWindowHasItsOwnPeakAndCounts) {
    ProfileBuilder builder;
    builder.allocate({"kept"}, 10);
    builder.release(builder.allocate({"early"}, 1000), 1000);
    builder.sample({"early"}, 5);
    builder.mark("a");
    const auto inside = builder.allocate({"inside"}, 50);
    builder.sample({"inside"}, 7);
    builder.mark("b");
    builder.release(inside, 50);
    builder.allocate({"late"}, 30);
    builder.mark("b");

    const Selection selection(builder.profile, {.from = "a", .to = "b#1"});
    EXPECT_EQ(by_leaf(selection, "cpu"), (ByLeaf{{"inside", 7}}));
    EXPECT_EQ(by_leaf(selection, "allocated"), (ByLeaf{{"inside", 50}}));
    EXPECT_EQ(by_leaf(selection, "peak"), (ByLeaf{{"kept", 10}, {"inside", 50}}));
    EXPECT_EQ(selection.total("unfreed"), 60);
    EXPECT_EQ(Selection(builder.profile, {.to = "b"}).total("unfreed"), 40);
    // The heap only shrinks below what it was as the window opened.
    EXPECT_EQ(Selection(builder.profile, {.from = "b"}).total("peak"), 60);
    EXPECT_EQ(Selection(builder.profile, {.from = "2ns", .to = "3ns"}).total("peak"), 1010);
}

TEST(Selection, ABadWindowSaysWhatIsRight) {
    ProfileBuilder builder;
    builder.allocate({"main"}, 8);
    builder.mark("ready");
    EXPECT_TRUE(error_of(builder.profile, {.from = "x"}, "").ends_with("The marks are: ready."));
    EXPECT_EQ(error_of(builder.profile, {.to = "ready#2"}, ""),
              "--to ready#2: the marks of that name are #1 to #1");
    EXPECT_EQ(error_of(builder.profile, {.from = "1s"}, ""),
              "--from 1s: the recording ends after 1 ns");
    EXPECT_EQ(error_of(builder.profile, {.from = "ready", .to = "0"}, ""),
              "--to 0 (0 ns) must come after --from ready (1 ns)");
}

TEST(Selection, ErrorsListWhatThereIs) {
    ProfileBuilder builder;
    EXPECT_EQ(error_of(builder.profile, {}, ""), "");
    builder.sample({"main"}, 1);
    EXPECT_EQ(
        error_of(builder.profile, {}, "peak"),
        "the recording has no metric 'peak'. It has: cpu, samples. Record again with --heap.");
    EXPECT_EQ(error_of(builder.profile, {.process = "x"}, ""),
              "no process matches 'x'. There are: 100 (app).");
    EXPECT_EQ(error_of(builder.profile, {.thread = "9"}, ""),
              "no thread matches '9'. There are: 100 (app).");
}

TEST(ChargesOfSamples, AddUpByStackAndThreadHoweverManyShareOne) {
    testing::ProfileBuilder builder;
    for (uint32_t tid = 1; tid < 20; ++tid) builder.start_thread(tid, "worker");
    std::minstd_rand random(3);
    for (int i = 0; i < 2000; ++i) {
        builder.thread = static_cast<profile::ThreadId>(random() % 20);
        builder.sample({"main", random() % 2 == 0 ? "a" : "b"},
                       static_cast<int64_t>(random() % 10) - 2);
    }
    std::map<std::pair<profile::StackId, profile::ThreadId>, int64_t> rest;
    for (const auto& row : builder.profile.samples) rest[{row.stack, row.thread}] += row.value;
    for (const Charge& charge : Selection(builder.profile).costs("cpu").charges) {
        EXPECT_NE(charge.value, 0);
        rest[{charge.stack, charge.thread}] -= charge.value;
    }
    for (const auto& [key, value] : rest) EXPECT_EQ(value, 0);
}

}  // namespace
}  // namespace sonde::analysis
