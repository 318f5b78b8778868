#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "analysis/call_graph.h"
#include "analysis/counts/call_figures.h"
#include "analysis/counts/inlined_code.h"
#include "analysis/counts/jumps.h"
#include "analysis/counts/marked_parts.h"
#include "analysis/origins.h"
#include "analysis/reshape.h"
#include "analysis/warnings.h"
#include "base/error.h"
#include "unit/analysis/counted_run.h"

namespace sonde::analysis {
namespace {

using testing::Call;
using testing::CountedRun;
using ::testing::ElementsAre;
using testing::in_library;
using CostsByName = std::map<std::string, std::pair<int64_t, int64_t>>;

// `work` runs for 100 under `cheap`, and for 900 under `dear`. It inlines `mix`, which calls
// memcpy.
profile::Profile two_callers(size_t budget = SIZE_MAX) {
    CountedRun run(budget);
    run.call(0, "main");
    run.execute(2, 5);
    for (const auto& [line, name, count] :
         {std::tuple(3, "cheap", 10), std::tuple(4, "dear", 90)}) {
        run.call(line, name);
        run.call(line * 10, "work");
        run.branch(51, 4 * count, count);
        run.execute(52, 6 * count, {Call("mix", 61)});
        run.call(52, in_library("memcpy"), {Call("mix", 62)});
        run.execute(0, 7);
        for (int i = 0; i < 3; ++i) run.leave();
        run.wait(10);
    }
    return run.finish();
}

class ShapedCounts {
public:
    explicit ShapedCounts(profile::Profile made, Filter chosen = {})
        : profile(std::move(made)), filter(std::move(chosen)) {
        reshape(profile, filter);
    }

    Selection selection() const { return Selection(profile, filter); }
    Costs costs(std::string_view metric = "") const { return selection().costs(metric); }

    CostsByName by_name(const std::vector<FunctionCost>& rows) const {
        CostsByName result;
        for (const auto& row : rows) result[name(row.function)] = {row.self, row.total};
        return result;
    }
    CostsByName functions(std::string_view metric = "") const {
        return by_name(function_costs(profile, costs(metric)));
    }

    CostsByName lines() const {
        CostsByName result;
        for (const auto& function : list_lines(profile, costs(), {}).functions) {
            for (const auto& [line, cost] : function.lines) {
                if (cost.total == 0) continue;
                result[fmt::format("{}:{}", name(line.function), line.line)] = {cost.self,
                                                                                cost.total};
            }
        }
        return result;
    }

    std::vector<std::string> warning_ids() const {
        std::vector<std::string> ids;
        for (const profile::Warning& warning : warnings(selection())) ids.push_back(warning.id);
        return ids;
    }

    const std::string& name(profile::FunctionId id) const { return profile.functions[id].name; }

    profile::Profile profile;
    Filter filter;
};

TEST(Counts, StacksHaveOnlyTheFunctionsThatWereCalled) {
    const ShapedCounts counts(two_callers());
    EXPECT_EQ(counts.functions(), (CostsByName{{"main", {5, 1019}},
                                               {"cheap", {0, 107}},
                                               {"dear", {0, 907}},
                                               {"work", {1000, 1014}},
                                               {"memcpy", {14, 14}}}));
    EXPECT_EQ(counts.by_name(inlined_costs(counts.profile, counts.costs())),
              (CostsByName{{"mix", {600, 614}}}));
}

TEST(Counts, LinesHaveTheirInstructionsAndTheirCalls) {
    const CostsByName lines = ShapedCounts(two_callers()).lines();
    EXPECT_EQ(lines.at("work:51"), std::pair(400L, 400L));
    EXPECT_EQ(lines.at("work:52"), std::pair(0L, 614L));
    EXPECT_EQ(lines.at("mix:61"), std::pair(600L, 600L));
    EXPECT_EQ(lines.at("mix:62"), std::pair(0L, 14L));
    EXPECT_EQ(lines.at("main:4"), std::pair(0L, 907L));
    EXPECT_FALSE(lines.contains("work:1"));
}

TEST(Counts, TheUsersHottestLineIsInTheInlinedCode) {
    for (const size_t budget : {SIZE_MAX, size_t{2}}) {
        const ShapedCounts counts(two_callers(budget));
        const Origins origins(counts.profile);
        std::vector<std::pair<uint32_t, int64_t>> lines;
        for (const OriginCost& origin : top_lines(origins, counts.costs(), 10)) {
            lines.emplace_back(origin.place.line, origin.value);
        }
        EXPECT_THAT(lines, ElementsAre(std::pair(61, 600), std::pair(51, 400), std::pair(62, 14),
                                       std::pair(2, 5)));
        EXPECT_EQ(hot_functions(origins, counts.costs(), 1).front().hottest_line.line, 61);
    }
}

TEST(Counts, TheUsersCodeIsFoundInsideALibrarysFunction) {
    CountedRun run;
    run.call(0, "main");
    run.call(3, Call("sort", 0, "/usr/include/algorithm"));
    run.execute(900, 30);
    run.execute(901, 70, {Call("compare", 20)});
    run.call(901, in_library("strcmp"), {Call("compare", 21)});
    run.execute(0, 5);
    const ShapedCounts counts(run.finish());
    std::map<uint32_t, int64_t> by_origin;
    for (const OriginCost& origin : top_lines(Origins(counts.profile), counts.costs(), 10)) {
        by_origin[origin.place.line] = origin.value;
    }
    std::map<uint32_t, int64_t> by_listing;
    for (const auto& [line, cost] : list_lines(counts.profile, counts.costs(), {}).own) {
        by_listing[line.line] = cost.own;
    }
    EXPECT_EQ(by_origin, (std::map<uint32_t, int64_t>{{3, 30}, {20, 70}, {21, 5}}));
    EXPECT_EQ(by_listing, by_origin);
}

TEST(Counts, JumpsAreSummedOverOverlappingRuns) {
    const ShapedCounts counts(two_callers());
    const std::vector<CountedJump> jumps = count_jumps(counts.selection());
    ASSERT_EQ(jumps.size(), 1);
    const JumpCount on_line =
        Branches(counts.selection()).on_line(counts.profile.lines_of(jumps[0].frame).front());
    EXPECT_EQ(std::pair(on_line.executed, on_line.taken), std::pair(400L, 100L));
}

TEST(Counts, ALineNeverCostsMoreThanItsFunction) {
    CountedRun run;
    run.call(0, "main");
    run.execute(2, 1000);
    for (int depth = 0; depth < 5; ++depth) {
        run.call(7, "fall");
        run.execute(7, 10);
    }
    EXPECT_EQ(ShapedCounts(run.finish()).lines().at("fall:7"), std::pair(50L, 50L));
}

TEST(Counts, FocusScalesTheLinesOfASharedFunction) {
    const ShapedCounts cheap(two_callers(), {.shape = {.focus = {"cheap"}}});
    EXPECT_EQ(cheap.costs().placement, Placement::scaled);
    EXPECT_EQ(cheap.lines().at("work:51").first, 40);
    EXPECT_EQ(cheap.lines().at("mix:61").first, 60);
    EXPECT_FALSE(cheap.lines().contains("main:2"));
    const ShapedCounts work(two_callers(), {.shape = {.focus = {"work"}}});
    EXPECT_EQ(work.costs().placement, Placement::counted);
    EXPECT_THROW(ShapedCounts(two_callers(), {.shape = {.focus = {"mix"}}}), base::Error);
}

TEST(Counts, HiddenCodeIsChargedToTheLineThatUsesIt) {
    const ShapedCounts counts(two_callers(), {.shape = {.hide = {"memcpy", "mix"}}});
    EXPECT_EQ(counts.functions().at("work"), std::pair(1014L, 1014L));
    EXPECT_EQ(counts.functions("calls").at("work").first, 2);
    EXPECT_EQ(counts.lines().at("work:52"), std::pair(614L, 614L));
}

TEST(Counts, GroupsComeFromTheInstructions) {
    const CostsByName lines =
        ShapedCounts(two_callers(), {.shape = {.group = Group::line}}).functions();
    EXPECT_EQ(lines.at("app.c:61"), std::pair(600L, 600L));
    EXPECT_EQ(lines.at("app.c:4"), std::pair(0L, 907L));
    EXPECT_FALSE(lines.contains("work"));
    EXPECT_EQ(ShapedCounts(two_callers(), {.shape = {.group = Group::file}}).functions(),
              (CostsByName{{"app.c", {1005, 1019}}, {"[libc.so.6]", {14, 14}}}));
}

TEST(Counts, MarksCutExactlyAndTimesDoNot) {
    CountedRun run;
    run.call(0, "main");
    for (const int64_t count : {3, 40, 500}) {
        run.wait(1000);
        run.execute(static_cast<uint32_t>(count), count);
        if (count < 500) run.mark("step");
    }
    const ShapedCounts whole(run.finish());
    const std::vector<MarkedPart> parts = marked_parts(whole.selection());
    ASSERT_EQ(parts.size(), 3);
    const ShapedCounts middle(run.finish(), {.from = parts[1].from, .to = parts[1].to});
    EXPECT_EQ(parts[1].value, 40);
    EXPECT_EQ(middle.lines(), (CostsByName{{"main:40", {40, 40}}}));
    EXPECT_THAT(middle.warning_ids(), ElementsAre());
    EXPECT_THAT(ShapedCounts(run.finish(), {.to = "1500ns"}).warning_ids(),
                ElementsAre("coarse-times"));
}

TEST(Counts, CallTimesAreSummedByFunction) {
    profile::Profile made = two_callers();
    const profile::FrameId entry = made.stacks[made.samples.front().stack].frame;
    made.call_times = {{0, {}, entry, 1, 9000, 9000, 9000}, {0, {}, entry, 2, 3000, 1000, 2000}};
    const CallDuration each = call_durations(Selection(made))[host_of(made, entry)];
    EXPECT_EQ(std::tuple(each.returns, each.shortest, each.mean, each.longest),
              std::tuple(3, 1.0, 4.0, 9.0));
}

profile::Profile random_calls(uint32_t seed, size_t budget, bool recurses) {
    std::mt19937 random(seed);
    CountedRun run(budget);
    run.call(0, "f0");
    std::vector<uint32_t> open = {0};
    for (int step = 0; step < 300; ++step) {
        const auto line = static_cast<uint32_t>(2 + random() % 3);
        const auto callee = static_cast<uint32_t>(random() % 9);
        run.execute(line, static_cast<int64_t>(1 + random() % 100));
        if (open.size() > 1 && (random() % 2 == 0 || open.size() > 7)) {
            run.leave();
            open.pop_back();
        } else if (recurses || callee > open.back()) {
            run.call(line, Call(fmt::format("f{}", callee)));
            open.push_back(callee);
        }
    }
    return run.finish();
}

auto graph_figures(const ShapedCounts& counts, bool has_values) {
    const CallGraph graph = call_graph(counts.selection(), "");
    std::map<std::string, std::array<int64_t, 3>> figures;
    for (const GraphNode& node : graph.nodes) {
        figures[counts.name(node.function)] = {node.self, node.total, node.calls + node.self_calls};
    }
    for (const CallArc& arc : graph.arcs) {
        figures[counts.name(arc.caller) + '>' + counts.name(arc.callee)] = {
            arc.calls, has_values ? arc.value : 0, has_values ? arc.self : 0};
    }
    return figures;
}

TEST(Counts, LeftoverArcsKeepEveryFunctionExact) {
    for (uint32_t seed = 0; seed < 12; ++seed) {
        SCOPED_TRACE(seed);
        const bool recurses = seed % 2 == 0;
        const ShapedCounts whole(random_calls(seed, SIZE_MAX, recurses));
        const ShapedCounts cut(random_calls(seed, 1 + seed, recurses));
        ASSERT_THAT(cut.warning_ids(), ElementsAre("context-budget"));
        EXPECT_EQ(cut.functions(), whole.functions());
        EXPECT_EQ(cut.functions("calls"), whole.functions("calls"));
        EXPECT_EQ(graph_figures(cut, !recurses), graph_figures(whole, !recurses));
        if (!recurses) EXPECT_EQ(cut.lines(), whole.lines());
    }
}

TEST(Counts, AFilterKeepsTheLeftoversOwnCostAndSaysWhatItCannot) {
    const Filter by_module{.shape = {.group = Group::module}};
    const ShapedCounts counts(two_callers(2), by_module);
    EXPECT_EQ(counts.functions().at("app").first, 1005);
    EXPECT_EQ(counts.functions().at("libc.so.6").first, 14);
    EXPECT_THAT(counts.warning_ids(), ElementsAre("filtered-leftovers"));
    const ShapedCounts focused(two_callers(2), {.shape = {.focus = {"cheap"}}});
    EXPECT_EQ(focused.functions().at("[other contexts]").first, 107);
    EXPECT_THAT(focused.warning_ids(), ElementsAre("filtered-leftovers"));
}

}  // namespace
}  // namespace sonde::analysis
