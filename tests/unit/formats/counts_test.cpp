#include "formats/counts.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "formats/merge.h"
#include "profile/validate.h"
#include "unit/analysis/profile_builder.h"

namespace sonde::formats {
namespace {

using profile::MetricId;
using ::testing::ElementsAre;

// Three instructions of two bytes from offset 100. Spans cover the first two.
testing::ProfileBuilder three_instructions() {
    testing::ProfileBuilder builder;
    profile::Profile& profile = builder.profile;
    profile.run.is_counted = true;
    profile.metrics = {{"instructions", "count"}, {"elapsed", "ns"}, {"blocked", "ns"}};
    builder.sample({"main"}, 3);
    profile.code_runs.add({.offset = 100, .instruction_count = 3});
    profile.instructions.assign(3, {.size = 2});
    profile.executions.push_back({.count = 1});
    profile.code_spans = {{{}, 102, 2, 1}, {{}, 90, 12, 1}, {{}, 95, 2, 1}};
    profile.span_lines = {{.line = 8}, {.line = 7}, {.line = 6}};
    return builder;
}

std::vector<uint32_t> lines_of_instructions(const profile::Profile& profile) {
    std::vector<uint32_t> lines;
    for (const profile::FrameId frame : profile.instruction_frames) {
        lines.push_back(profile.lines_of(frame).front().line);
    }
    return lines;
}

int64_t sum_of_samples(const profile::Profile& profile, std::string_view metric) {
    int64_t sum = 0;
    for (const profile::Sample& sample : profile.samples) {
        EXPECT_GE(sample.value, 0);
        if (profile.metrics[sample.metric].name == metric) sum += sample.value;
    }
    return sum;
}

TEST(SettleCounts, GivesEachInstructionTheLinesOfItsSpan) {
    profile::Profile profile = three_instructions().profile;
    settle_counts(profile);
    EXPECT_THAT(lines_of_instructions(profile), ElementsAre(7, 8, 0));
    const profile::FrameId unnamed = profile.instruction_frames.back();
    EXPECT_EQ(profile.frames[unnamed].offset, 104);
    EXPECT_EQ(profile.functions[profile.lines_of(unnamed).front().function].symbol, "[app]");
    EXPECT_EQ(profile::find_fault(profile), std::nullopt);
}

TEST(SettleCounts, GivesCodeWithoutASpanToTheEntryBeforeIt) {
    testing::ProfileBuilder builder = three_instructions();
    builder.sample({"app+0x68"}, 1);
    profile::Profile& profile = builder.profile;
    profile.frames.back().offset = 104;
    settle_counts(profile);
    const profile::SourceLine line = profile.lines_of(profile.instruction_frames.back()).front();
    EXPECT_EQ(profile.functions[line.function].symbol, "app+0x68");
}

TEST(SettleCounts, DropsWhatOneProcessZeroed) {
    testing::ProfileBuilder builder = three_instructions();
    for (const int64_t value : {10, 200, 3000}) {
        builder.wait(10);
        builder.sample({"main"}, value);
    }
    builder.profile.zeroings = {{builder.process, 10, 20}, {builder.process, 11, 12}};
    builder.start_process(101, "child");
    builder.profile.run.duration = 15;
    builder.sample({"main"}, 40000);
    settle_counts(builder.profile);
    EXPECT_EQ(sum_of_samples(builder.profile, "instructions"), 43003);
}

TEST(SettleCounts, NetsNegativeTimesAndDerivesApplicationTime) {
    profile::Profile profile = three_instructions().profile;
    const profile::StackId stack = profile.samples.front().stack;
    profile.samples.insert(profile.samples.end(), {{1, {}, stack, MetricId{1}, 1, 100},
                                                   {1, {}, stack, MetricId{2}, 1, 30},
                                                   {2, {}, stack, MetricId{1}, 1, -5},
                                                   {3, {}, stack, MetricId{2}, 1, 10}});
    settle_counts(profile);
    EXPECT_EQ(sum_of_samples(profile, "elapsed"), 95);
    EXPECT_EQ(sum_of_samples(profile, "application"), 55);
}

TEST(SettleCounts, AreSummedOnlyWithTheirKind) {
    profile::Profile one = three_instructions().profile;
    settle_counts(one);
    Sum sum(one);
    sum.add(one);
    EXPECT_THAT(lines_of_instructions(sum.profile()), ElementsAre(7, 8, 0, 7, 8, 0));
    EXPECT_THROW(sum.add(testing::ProfileBuilder().profile), base::Error);
}

}  // namespace
}  // namespace sonde::formats
