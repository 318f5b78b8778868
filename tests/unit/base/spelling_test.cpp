#include "base/spelling.h"

#include <gtest/gtest.h>

#include <vector>

namespace sonde::base {
namespace {

std::string nearest(std::string_view word, const std::vector<std::string_view>& candidates) {
    return suggest(word, candidates);
}

TEST(Spelling, FindsSlipsAndOtherCases) {
    EXPECT_EQ(nearest("cylces", {"faults", "cycles"}), " Did you mean cycles?");
    EXPECT_EQ(nearest("llc-LOADS", {"LLC-loads", "node"}), " Did you mean LLC-loads?");
}

TEST(Spelling, FindsLongerNamesThatHoldTheWord) {
    EXPECT_EQ(nearest("parse", {"main", "json::parse_document"}),
              " Did you mean json::parse_document?");
    EXPECT_EQ(nearest("se", {"json::parse_document"}), "");
}

TEST(Spelling, GivesTheNearestThreeOnceEach) {
    EXPECT_EQ(nearest("read", {"thread_main", "ready", "reads", "ready", "reader"}),
              " Did you mean reads, ready or reader?");
    EXPECT_EQ(nearest("read", {"reader", "ready"}), " Did you mean ready or reader?");
}

TEST(Spelling, SaysNothingWhenNothingIsNear) {
    EXPECT_EQ(nearest("cycles", {"faults", ""}), "");
    EXPECT_EQ(nearest("cycles", {}), "");
    EXPECT_EQ(nearest("", {"cycles"}), "");
}

}  // namespace
}  // namespace sonde::base
