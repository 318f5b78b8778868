#include "analysis/leaks.h"

#include <gtest/gtest.h>

#include "unit/analysis/profile_builder.h"

namespace sonde::analysis {
namespace {

using profile::LeakKind;

class LeakLists : public ::testing::Test, protected testing::ProfileBuilder {
protected:
    // A lost head with two nodes, a lost string, and a table that a global keeps.
    void scan_program() {
        const auto head = allocate({"main", {"make_head", 10}}, 32);
        const auto nodes = allocate({"main", {"make_node", 20, "/src/list.c"}}, 64, 2);
        const auto text = allocate({"main", {"copy", 30}, testing::in_library("strdup")}, 50);
        const auto table = allocate({"main", {"load", 40}}, 1000);
        scan({{head, LeakKind::definite, 1, 32},
              {nodes, LeakKind::indirect, 2, 64, {}, head},
              {text, LeakKind::definite, 1, 50},
              {table, LeakKind::reachable, 1, 1000, profile.roots.add({.name = "table"})}});
    }

    Selection suppressing(const std::vector<std::string>& patterns) const {
        return Selection(profile, {.suppressions = Suppressions(profile, patterns)});
    }
};

TEST_F(LeakLists, ALostBlockAnswersForWhatItHolds) {
    scan_program();
    const Selection selection(profile);
    EXPECT_EQ(selection.total("definite"), 82);
    EXPECT_EQ(selection.total("indirect"), 64);
    const Origins origins(profile);
    const Leaks lost = leaks(selection, origins, LeakKind::definite, {.depth = 5});
    ASSERT_EQ(lost.rows.size(), 2U);
    EXPECT_EQ(lost.sources.top()[0].value, 96);
    EXPECT_EQ(lost.rows[0].direct.bytes, 32);
    EXPECT_EQ(lost.rows[0].indirect.blocks, 2);
    EXPECT_EQ(lost.rows[0].dependents.at(0).place.line, 20U);
    EXPECT_EQ(lost.sources.top()[1].place.line, 30U);
    EXPECT_EQ(lost.sources.top()[1].stacks.at(0).lines.size(), 1U);
    const Leaks kept = leaks(selection, origins, LeakKind::reachable, {});
    EXPECT_EQ(kept.rows.at(0).keepers.at(0).root, profile::RootId{0});
}

TEST_F(LeakLists, OnlyTheLatestScanOfALastingImageCounts) {
    const auto site = allocate({"main"}, 8);
    EXPECT_EQ(Selection(profile).find("definite"), nullptr);
    scan({{site, LeakKind::definite, 1, 8}});
    mark("first");
    release(site, 8);
    scan({});
    EXPECT_EQ(Selection(profile).measure("definite").total, 0);
    EXPECT_EQ(Selection(profile, {.to = "first"}).total("definite"), 8);
    end_process(profile::Ending::exec);
    EXPECT_EQ(Selection(profile).find("definite"), nullptr);
    EXPECT_TRUE(Selection(profile).scans().missing.empty());
}

TEST_F(LeakLists, ASuppressedBlockTakesWhatItHolds) {
    scan_program();
    const Selection selection = suppressing({"nothing", "make_head"});
    EXPECT_EQ(selection.total("definite"), 50);
    EXPECT_EQ(selection.total("indirect"), 0);
    EXPECT_EQ(selection.total("unfreed"), 1050);
    EXPECT_EQ(selection.total("peak"), 1146);
    EXPECT_EQ(selection.scans().suppressed[0].blocks, 0);
    EXPECT_EQ(selection.scans().suppressed[1].bytes, 96);
    EXPECT_EQ(suppressing({"list.c"}).scans().all_suppressed().bytes, 64);
    EXPECT_EQ(suppressing({"libc.so"}).scans().all_suppressed().bytes, 50);
    EXPECT_EQ(suppressing({"^main$"}).total("unfreed"), 0);
}

TEST_F(LeakLists, WithoutAScanSuppressionsTakeFromUnfreed) {
    allocate({"main", "known"}, 30, 3);
    allocate({"main"}, 5);
    const Selection selection = suppressing({"known"});
    EXPECT_EQ(selection.total("unfreed"), 5);
    EXPECT_EQ(selection.scans().suppressed[0].blocks, 3);
}

TEST(Suppressions, MatchAsLeakSanitizersDo) {
    for (const char* pattern :
         {"Bar", "^Foo", "Baz$", "^FooBarBaz$", "F*B*z", "*", "^F*z$", "o*$"}) {
        EXPECT_TRUE(matches_suppression(pattern, "FooBarBaz")) << pattern;
    }
    for (const char* pattern : {"bar", "^Bar", "Bar$", "^Foo$", "Baz*Foo", "F?o", "Baz*az$"}) {
        EXPECT_FALSE(matches_suppression(pattern, "FooBarBaz")) << pattern;
    }
    EXPECT_FALSE(matches_suppression("*", ""));
}

}  // namespace
}  // namespace sonde::analysis
