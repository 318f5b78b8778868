#include "render/stat_view.h"

#include <gmock/gmock.h>

namespace sonde::render {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

std::string shown(const StatRow& row) { return stat_view({.events = {row}}, {}); }

TEST(StatView, GivesMeansWithTheirSpreadAndDerivedFigures) {
    const StatReport report{.command = {"./app", "a b\x1b"},
                            .runs = 2,
                            .events = {{.name = "branches",
                                        .mean = 2e6,
                                        .error = 5e4,
                                        .values = {1.95e6, 2.05e6},
                                        .derived = 8.5e6,
                                        .derived_unit = "/sec"},
                                       {.name = "branch-misses",
                                        .mean = 500,
                                        .derived = 0.03,
                                        .derived_unit = "% of all branches"},
                                       {.name = "cycles", .absence = "unsupported"}},
                            .times = {{.name = "elapsed", .unit = "ns", .mean = 1.2345e8}}};
    EXPECT_EQ(stat_view(report, {}), R"(./app 'a b\x1b' (mean of 2 runs)

    2,000,000  branches       +-2.50%  8.500  M/sec
          500  branch-misses           0.03%  of all branches
  unsupported  cycles

    123.45 ms  elapsed
)");
}

TEST(StatView, MarksWhatIsNotExact) {
    EXPECT_THAT(shown({.name = "cycles", .mean = 4000, .running_share = 0.25}),
                ContainsRegex(R"(~4,000 +cycles +\(counted 25.0% of the time\))"));
    EXPECT_THAT(shown({.mean = 1, .running_share = 0.99999}), HasSubstr("99.9%"));
    EXPECT_THAT(shown({.name = "cycles:uk", .is_user_only = true}), HasSubstr("cycles:u\n"));
    EXPECT_THAT(shown({.name = "cs", .mean = 7, .is_lower_bound = true}), HasSubstr(">=7  cs"));
    EXPECT_THAT(shown({.name = "cs", .mean = 0.1}), HasSubstr("0.1  cs"));
}

TEST(StatView, JsonHasTotalsOnlyForWhatWasCounted) {
    const std::string json = stat_json(
        {.events = {{.name = "cycles", .absence = "unsupported"},
                    {.name = "cs", .values = {0}},
                    {.name = "branches", .mean = 2e13, .error = 0.5, .running_share = 0.25}},
         .warnings = {{"multiplexed", "a \"b\""}}});
    EXPECT_THAT(json, HasSubstr(R"("totals": {"cs": 0, "branches": 20000000000000})"));
    EXPECT_THAT(json, HasSubstr(R"("spread": {"cs": 0, "branches": 0.5})"));
    EXPECT_THAT(json, HasSubstr(R"({"name": "cycles", "unit": "count", "state": "unsupported"})"));
    EXPECT_THAT(json, HasSubstr(R"("running": 0.25)"));
    EXPECT_THAT(json, HasSubstr(R"("text": "a \"b\"")"));
}

}  // namespace
}  // namespace sonde::render
