#include <gmock/gmock.h>

#include "capture/clock.h"
#include "capture/stat/figures.h"

namespace sonde::capture {
namespace {

using State = EventCount::State;

// One run of a second, with half of it in user code.
CountedRun run_with(std::vector<EventCount> counts) {
    return {std::move(counts), second, {.account = {.user_time = second / 2}}};
}

EventCount counted(double value) { return {.value = value}; }

StatFigures figures_of(std::string_view events, const std::vector<CountedRun>& runs) {
    return summarise_runs(parse_events(events), runs);
}

std::vector<std::string> derived_figures(const StatFigures& figures) {
    std::vector<std::string> texts;
    texts.reserve(figures.events.size());
    for (const EventFigures& row : figures.events)
        texts.push_back(testing::PrintToString(row.derived.value) + ' ' + row.derived.unit);
    return texts;
}

TEST(StatScaling, ExtendsAReadingToAllItsTime) {
    const EventCount whole = scale_reading({1000, 400, 400});
    EXPECT_EQ(whole.value, 1000);
    EXPECT_EQ(whole.running_share, 1);
    const EventCount quarter = scale_reading({1000, 400, 100});
    EXPECT_EQ(quarter.value, 4000);
    EXPECT_EQ(quarter.running_share, 0.25);
    // An hour of cycles times an hour of nanoseconds does not fit in 64 bits.
    EXPECT_EQ(scale_reading({10'000'000'000'000, 3600 * second, 1800 * second}).value, 2e13);
}

TEST(StatScaling, AnEventThatNeverGotItsTurnIsNotZero) {
    EXPECT_EQ(scale_reading({0, 400, 0}).state, State::not_counted);
    EXPECT_EQ(scale_reading({0, 0, 0}).state, State::counted);  // The threads slept.
}

TEST(StatScaling, MarksOutliveTheMean) {
    const StatFigures figures =
        figures_of("cycles,branches,instructions",
                   {run_with({scale_reading({100, 4, 4}), scale_reading({0, 4, 0}), counted(1)}),
                    run_with({scale_reading({100, 4, 2}), scale_reading({10, 4, 2}), counted(1)})});
    EXPECT_EQ(figures.events[0].mean.value, 150);
    EXPECT_EQ(figures.events[0].count.running_share, 0.75);
    EXPECT_EQ(figures.events[1].mean.value, 20);
    EXPECT_EQ(figures.events[1].count.running_share, 0.25);
    const auto warnings = explain_figures(figures, nullptr);
    ASSERT_EQ(warnings.size(), 1);
    EXPECT_EQ(warnings[0].id, "multiplexed");
    EXPECT_THAT(warnings[0].text, testing::HasSubstr("counted cycles and branches for"));
}

TEST(StatFigures, TheSpreadIsTheStandardError) {
    const Mean mean = mean_of({2, 4, 4, 10});
    EXPECT_EQ(mean.value, 5);
    EXPECT_NEAR(mean.error, 1.7320508, 1e-6);
    EXPECT_EQ(mean_of({7}).error, 0);
}

TEST(StatFigures, AreDerivedAsPerfDoes) {
    const StatFigures figures = figures_of(
        "task-clock,faults,cycles,instructions,branches,branch-misses,LLC-loads,LLC-load-misses",
        {run_with({counted(5e8), counted(100), counted(1.5e9), counted(3e9), counted(4000),
                   counted(100), counted(50), counted(5)})});
    EXPECT_THAT(derived_figures(figures),
                testing::ElementsAre("0.5 CPUs utilized", "200 /sec", "3 GHz", "2 insn per cycle",
                                     "8000 /sec", "2.5 % of all branches", "100 /sec",
                                     "10 % of all LL-cache accesses"));
}

TEST(StatFigures, NoRatioMixesScopesOrDividesByNothing) {
    const StatFigures figures =
        figures_of("cycles:u,instructions,branches,branch-misses,cache-references,cache-misses",
                   {run_with({counted(1e9),
                              counted(10),
                              counted(0),
                              counted(0),
                              {.state = State::unsupported},
                              counted(1)})});
    EXPECT_THAT(derived_figures(figures),
                testing::ElementsAre("2 GHz", "20 /sec", "0 /sec", "0 ", "0 ", "2 /sec"));
    EXPECT_EQ(figures.events[4].count.state, State::unsupported);
}

TEST(StatFigures, UserOnlyCountsAreComparedAndExplained) {
    const StatFigures figures = figures_of(
        "cycles:u,instructions", {run_with({counted(10), {.value = 30, .is_user_only = true}})});
    EXPECT_EQ(derived_figures(figures)[1], "3 insn per cycle");
    EXPECT_EQ(explain_figures(figures, nullptr).at(0).id, "kernel-not-counted");
}

TEST(StatAccounts, ShowWhereTheCountersWereTakenOff) {
    const Account account{.user_time = second, .system_time = second};
    EXPECT_EQ(judge_coverage(counted(50), counted(1.5e9), account), Coverage::whole);
    EXPECT_EQ(judge_coverage(counted(50), counted(1e6), account), Coverage::part);
    EXPECT_EQ(judge_coverage(counted(0), counted(1e3), account), Coverage::none);
    EXPECT_EQ(judge_coverage({.state = State::refused}, counted(1), account), Coverage::whole);
}

TEST(StatAccounts, StandInOnlyForWhatTheyHave) {
    AccountStatement statement{.account = {1, 2, 30, 4, 5, 6}};
    const auto value_of = [&](const char* name) {
        return count_from_accounts(parse_events(name)[0], statement).value_or(counted(-1)).value;
    };
    for (const auto& [name, value] :
         std::initializer_list<std::pair<const char*, double>>{{"task-clock", 3},
                                                               {"cpu-clock:k", 2},
                                                               {"faults", 34},
                                                               {"major-faults", 4},
                                                               {"cs", 5},
                                                               {"cs:k", 5},
                                                               {"cs:u", -1},
                                                               {"faults:u", -1},
                                                               {"faults:k", -1},
                                                               {"migrations", -1},
                                                               {"cycles", -1},
                                                               {"cache-references", -1}}) {
        EXPECT_EQ(value_of(name), value) << name;
    }
    statement.has_migrations = true;
    EXPECT_EQ(value_of("migrations"), 6);
}

TEST(StatAccounts, WhatProcMayHaveMissedIsALowerBound) {
    const auto is_bound = [](const char* name, const AccountStatement& statement) {
        return count_from_accounts(parse_events(name)[0], statement).value().is_lower_bound;
    };
    EXPECT_FALSE(is_bound("cs", {}));
    EXPECT_TRUE(is_bound("cs", {.may_miss_threads = true}));
    EXPECT_FALSE(is_bound("faults", {.may_miss_threads = true}));
    EXPECT_TRUE(is_bound("faults", {.may_miss_end = true}));
}

}  // namespace
}  // namespace sonde::capture
