#include "analysis/selection.h"

#include <gtest/gtest.h>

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

}  // namespace
}  // namespace sonde::analysis
