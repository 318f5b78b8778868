#include "analysis/advice/advice.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "unit/analysis/profile_builder.h"

namespace sonde::analysis {
namespace {

class Advising : public ::testing::Test, protected testing::ProfileBuilder {
protected:
    // 0 if the rule finds nothing.
    double weight_of(std::string_view rule, const Filter& filter = {}) const {
        const auto findings = advice::advise(Selection(profile, filter), Origins(profile)).findings;
        const auto found = std::ranges::find(findings, rule, &advice::Finding::id);
        return found == findings.end() ? 0 : found->weight;
    }
};

TEST_F(Advising, FaultsAreWeighedAgainstTheTimeThatIsSelected) {
    constexpr profile::Time second = 1'000'000'000;
    profile.usage.push_back({.time = second, .process = process, .major_faults = 5000});
    wait(100 * second);

    EXPECT_EQ(weight_of("major-faults"), 0);
    EXPECT_DOUBLE_EQ(weight_of("major-faults", {.to = "1s"}), 0.5);
}

}  // namespace
}  // namespace sonde::analysis
