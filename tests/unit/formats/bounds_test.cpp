#include "formats/bounds.h"

#include <gmock/gmock.h>

#include <array>

#include "base/error.h"
#include "formats/import/limits.h"
#include "formats/load.h"
#include "unit/store/recordings.h"

namespace sonde::formats {
namespace {

using ::testing::HasSubstr;

profile::Profile parsed(std::string bytes) {
    Input input = Input::from_bytes(std::move(bytes), "file");
    Binaries binaries;
    return parse(input, binaries);
}

std::string refusal_of(std::string bytes) {
    try {
        parsed(std::move(bytes));
    } catch (const base::Error& error) {
        return error.what();
    }
    return "none";
}

TEST(Bounds, EachMetricHasItsOwnTotal) {
    constexpr int64_t half = largest_total / 2;
    profile::Profile profile{.metrics = {{"cpu"}, {"wall"}}};
    profile.samples = {
        {.value = half}, {.value = -half}, {.metric = profile::MetricId{1}, .value = half}};
    EXPECT_EQ(drop_excesses(profile), std::nullopt);
    profile.samples.push_back({.value = 1});
    EXPECT_EQ(drop_excesses(profile), "the values of cpu add up to more than 9.2e18");
    EXPECT_EQ(profile.samples.front().value, half);
    EXPECT_EQ(profile.samples.back().value, 0);
}

TEST(Bounds, ARecordingKeepsAllButItsImpossibleNumbers) {
    const profile::Profile profile = parsed(store::full_recording());
    EXPECT_FALSE(profile.complete);
    EXPECT_EQ(profile.warnings.back().id, "damaged-recording");
    EXPECT_EQ(profile.samples[0].time, 0);
    EXPECT_EQ(profile.samples[0].value, 0);
    EXPECT_EQ(profile.samples[2].value, 1000);
    EXPECT_EQ(profile.usage[0].resident_highest, 0U);
    EXPECT_EQ(profile.usage[0].resident_files, 200U);
    EXPECT_EQ(profile.heap_rows[0].allocated, 0U);
    EXPECT_EQ(profile.leak_rows[0].bytes, 0U);
    EXPECT_EQ(profile.errors[0].count, 0U);
}

TEST(Bounds, CallgrindsSumsDoNotWrap) {
    const std::string call = "cfn=b\ncalls=1 1\n1 7000000000000000000\n";
    EXPECT_EQ(refusal_of("events: A\nfn=a\n" + call), "none");
    EXPECT_EQ(refusal_of("events: A\nfn=a\n" + call + call + call),
              "cannot read file: the values of A add up to more than 9.2e18");
    const std::string derived = "event: B = 4294967296 A\nevents: A\nfn=a\n";
    EXPECT_EQ(parsed(derived + "1 2147483\n").samples.back().value, 2147483 * 4294967296);
    EXPECT_THAT(refusal_of(derived + "1 4294967297\n"), HasSubstr("the values of B add up"));
    const std::string part = "events: A\nfn=a\n1 7000000000000000000\n";
    EXPECT_THAT(refusal_of(part + part + part), HasSubstr("the values of A add up"));
}

TEST(Bounds, HeaptracksSumsDoNotWrap) {
    std::string file = "v 10400 3\nX app\na 10000000000000 0\n";
    for (int block = 0; block < 2048; ++block) file += "+ 0\n";
    EXPECT_THAT(refusal_of(file), HasSubstr("sizes or counts add up to more than 4.6e18"));
}

TEST(Bounds, TimesAreWithinDecades) {
    EXPECT_THAT(refusal_of("v 10400 3\nX app\nc 50000000000\n"), HasSubstr("limit of 73 years"));
}

TEST(Bounds, MetricsAreLimited) {
    std::string types;
    for (size_t count = 0; count < most_metrics; ++count) types += {'\x0a', '\x02', '\x08', '\x01'};
    const std::string strings = {'\x32', '\x00', '\x32', '\x01', 'a'};
    EXPECT_EQ(parsed(types + strings).metrics.size(), most_metrics);
    EXPECT_EQ(refusal_of(types + types + strings),
              "cannot read file: it has more than the limit of 4,000 metrics");
}

TEST(Bounds, PerfsListsOfIdsMustFitInTheFile) {
    // The header, and then two events of 80 bytes, which each have all of the file as their ids.
    std::array<uint64_t, 33> words = {0x32454c4946524550, 104, 80, 104, 160, 264};
    words[22] = words[32] = sizeof words;
    EXPECT_THAT(refusal_of({reinterpret_cast<const char*>(words.data()), sizeof words}),
                HasSubstr("its events' ids overlap"));
}

}  // namespace
}  // namespace sonde::formats
