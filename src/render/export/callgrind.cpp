// callgrind_annotate and KCachegrind take a function's inclusive cost to be that of the calls into
// it. So a call that enters a running function again is written without a cost, and recursion
// counts once. Inlined code is a call like any other.
#include "render/export/callgrind.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/arc_costs.h"
#include "analysis/arithmetic.h"
#include "analysis/cost_tree.h"
#include "analysis/functions.h"
#include "render/export/counted_grind.h"
#include "render/export/grind_lines.h"

namespace sonde::render {
namespace {

using profile::FunctionId;

struct GrindCall {
    int64_t count = 0;
    std::vector<int64_t> costs;
};

// The calls from `GrindPlace::no_stack` are those by which stacks begin.
using GrindCalls = std::map<std::pair<GrindPlace, FunctionId>, GrindCall>;

GrindCall& grind_call(GrindCalls& calls, const GrindTables& tables, const GrindPlace& from,
                      FunctionId to) {
    GrindCall& call = calls[{from, tables.as_written(to)}];
    call.costs.resize(tables.measures().size());
    return call;
}

void add_calls_of_stacks(const analysis::Selection& selection, const GrindTables& tables,
                         size_t column, GrindCalls& calls) {
    constexpr uint32_t no_caller = UINT32_MAX;
    struct Caller {
        uint32_t end;   // Of its descendants.
        uint32_t line;  // Into `Profile::lines`.
    };
    const profile::Profile& profile = selection.profile();
    const std::vector<analysis::CostNode> nodes =
        analysis::cost_tree(profile, selection.costs(tables.measures()[column].name));
    absl::flat_hash_map<std::pair<uint32_t, FunctionId>, int64_t> sums;
    base::Table<FunctionId, uint32_t> running_until(profile.functions.size());
    std::vector<Caller> path = {{UINT32_MAX, no_caller}};
    for (uint32_t i = 1; i < nodes.size(); ++i) {
        while (path.back().end <= i) path.pop_back();
        const profile::Frame& frame = profile.frames[nodes[i].frame];
        uint32_t from = path.back().line;
        for (uint32_t line = frame.first_line + frame.line_count; line-- > frame.first_line;) {
            const FunctionId callee = tables.as_written(profile.lines[line].function);
            int64_t& sum = sums[{std::exchange(from, line), callee}];
            if (i < running_until[callee]) continue;
            analysis::add(sum, nodes[i].total);
            running_until[callee] = nodes[i].end;
        }
        path.push_back({nodes[i].end, from});
    }
    for (const auto& [ends, sum] : sums) {
        const GrindPlace from =
            ends.first == no_caller ? GrindPlace() : tables.place(profile.lines[ends.first]);
        analysis::add(grind_call(calls, tables, from, ends.second).costs[column], sum);
    }
}

// gprof gives the calls inside a cycle no cost, which would leave some members with none at all.
// They share, by count, what the calls from outside do not cover.
void fill_in_cycles(const profile::Profile& profile, const analysis::Costs& costs,
                    std::vector<analysis::SiteCost>& sites) {
    base::Table<FunctionId, int64_t> lacking(profile.functions.size());
    base::Table<FunctionId, int64_t> counts(profile.functions.size());
    for (const analysis::FunctionCost& row : analysis::function_costs(profile, costs)) {
        lacking[row.function] = row.total;
    }
    const auto is_open = [](const analysis::ArcCost& arc) {
        return arc.value == 0 && arc.calls != 0 && arc.caller != arc.callee;
    };
    for (const auto& [from, to, arc] : sites) {
        lacking[arc.callee] = analysis::difference(lacking[arc.callee], arc.value);
        if (is_open(arc)) analysis::add(counts[arc.callee], arc.calls);
    }
    for (auto& [from, to, arc] : sites) {
        if (!is_open(arc) || lacking[arc.callee] <= 0) continue;
        arc.value = std::llround(static_cast<long double>(lacking[arc.callee]) *
                                 analysis::share(arc.calls, counts[arc.callee]));
        lacking[arc.callee] = analysis::difference(lacking[arc.callee], arc.value);
        counts[arc.callee] = analysis::difference(counts[arc.callee], arc.calls);
    }
}

void add_calls_of_arcs(const analysis::Selection& selection, const GrindTables& tables,
                       size_t column, GrindCalls& calls) {
    const profile::Profile& profile = selection.profile();
    const std::string& metric = tables.measures()[column].name;
    std::vector<analysis::SiteCost> sites = analysis::site_costs(profile, metric);
    if (analysis::is_shared_by_calls(profile, metric)) {
        fill_in_cycles(profile, selection.costs(metric), sites);
    }
    for (const auto& [caller_frame, callee_frame, arc] : sites) {
        const GrindPlace from = tables.place(profile.lines_of(caller_frame).front());
        GrindCall& call = grind_call(calls, tables, from, arc.callee);
        if (column == 0) analysis::add(call.count, arc.calls);
        if (from.function == tables.as_written(arc.callee)) continue;
        analysis::add(call.costs[column], arc.value);
    }
}

// A function that nothing calls needs no caller. One that both begins stacks and is called does, or
// the cost of those stacks would be missing from its own.
void drop_needless_roots(GrindCalls& calls, size_t functions) {
    const auto is_root = [](const GrindCalls::value_type& call) {
        return call.first.first.function == GrindPlace::no_stack;
    };
    base::Table<FunctionId, bool> is_called(functions);
    for (const auto& call : calls) {
        if (!is_root(call)) is_called[call.first.second] = true;
    }
    std::erase_if(calls,
                  [&](const auto& call) { return is_root(call) && !is_called[call.first.second]; });
}

void write_callgrind_body(const profile::Profile& profile, const GrindTables& tables,
                          const GrindCalls& calls, const Sink& sink) {
    std::string text;
    CallgrindNames names(profile, tables, text);
    // callgrind_annotate takes the cost after "calls=0" for the caller's own.
    const auto write_call = [&](const GrindCalls::value_type& row) {
        const auto& [from, to] = row.first;
        names.move_to(from);
        names.name_callee(to);
        text += fmt::format("calls={} {}\n", std::max<int64_t>(row.second.count, 1),
                            profile.functions[to].line);
        write_cost_line(from.line, row.second.costs, text, sink);
    };
    auto call = calls.begin();
    for (const auto& [place, costs] : tables.own_costs()) {
        for (; call != calls.end() && call->first.first < place; ++call) write_call(*call);
        names.move_to(place);
        write_cost_line(place.line, costs, text, sink);
    }
    for (; call != calls.end(); ++call) write_call(*call);
    sink(text);
}

}  // namespace

void write_callgrind(const analysis::Selection& selection, const ViewOptions& options,
                     const Sink& sink) {
    const profile::Profile& profile = selection.profile();
    if (profile.run.is_counted) return write_counted_callgrind(selection, options, sink);
    const bool has_arcs = profile.import.callers == profile::Callers::arcs;
    const bool counts_calls =
        has_arcs &&
        std::ranges::any_of(profile.arcs, [](const profile::Arc& arc) { return arc.calls != 0; });
    const GrindTables tables(selection, options.metric, {counts_calls ? "calls" : ""});
    GrindCalls calls;
    for (size_t column = 0; column < tables.measures().size(); ++column) {
        (has_arcs ? add_calls_of_arcs : add_calls_of_stacks)(selection, tables, column, calls);
    }
    drop_needless_roots(calls, profile.functions.size());

    sink("# callgrind format\nversion: 1\ncreator: sonde\n" + tables.command_line() +
         tables.cache_lines() +
         (counts_calls ? "" : "desc: Calls: not counted, so each call site says 1\n") +
         "positions: line\n" + tables.definition_lines("event:") + tables.events_line() +
         tables.totals_line("summary:"));
    write_callgrind_body(profile, tables, calls, sink);
    sink('\n' + tables.totals_line("totals:"));
}

}  // namespace sonde::render
