#include "analysis/counts/count_costs.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>

#include "analysis/arithmetic.h"
#include "analysis/counts/physical_frames.h"

namespace sonde::analysis {
namespace {

using profile::CountedInstruction;
using profile::FunctionId;
using profile::Profile;

// Null for a metric that only `Profile::instruction_events` has.
uint8_t CountedInstruction::*field_of_metric(std::string_view metric) {
    if (metric == "instructions") return &CountedInstruction::instructions;
    if (metric == "Dr") return &CountedInstruction::reads;
    if (metric == "Dw") return &CountedInstruction::writes;
    if (metric == "Bc") return &CountedInstruction::conditional_branches;
    return metric == "Bi" ? &CountedInstruction::indirect_branches : nullptr;
}

std::vector<CodeCharge> instruction_charges(const Selection& selection, profile::MetricId metric) {
    const Profile& profile = selection.profile();
    const auto field = field_of_metric(profile.metrics[metric].name);
    base::Table<profile::CodeRunId, int64_t> counts(profile.code_runs.size());
    for (const profile::Execution& row : profile.executions) {
        if (field != nullptr && selection.has(row)) add(counts[row.run], row.count);
    }
    std::vector<CodeCharge> charges(profile.instructions.size());
    base::Table<profile::CodeRunId, size_t> firsts(counts.size());
    for_each_run(profile, [&](profile::CodeRunId run, size_t first) {
        firsts[run] = first;
        for (size_t i = first; i < first + profile.code_runs[run].instruction_count; ++i) {
            const uint64_t each = field != nullptr ? profile.instructions[i].*field : 0;
            charges[i] = {profile.instruction_frames[i], static_cast<int64_t>(counts[run] * each)};
        }
    });
    for (const profile::InstructionEvent& row : profile.instruction_events) {
        if (row.metric != metric || !selection.has(row)) continue;
        add(charges[firsts[row.run] + row.instruction].value, row.value);
    }
    std::erase_if(charges, [](const CodeCharge& charge) {
        return charge.value == 0 || charge.frame == profile::no_frame;
    });
    return charges;
}

// Under --group, an entry's function is the group, and its instructions name theirs as their host.
base::Table<FunctionId, int64_t> own_costs_of_entries(const Profile& profile, const Costs& costs) {
    base::Table<FunctionId, int64_t> sums(profile.functions.size());
    for (const Charge& charge : costs.charges) {
        if (charge.stack == profile::StackId::empty) continue;
        const profile::FrameId frame = profile.stacks[charge.stack].frame;
        if (profile.frames[frame].is_entry) add(sums[host_of(profile, frame)], charge.value);
    }
    return sums;
}

// Makes each function's instructions add up to what the stacks have of it. Returns whether any
// function keeps only a part of its cost.
bool scale_to_stacks(const Profile& profile, Costs& costs) {
    struct Progress {
        int64_t whole = 0;
        int64_t passed = 0;
        int64_t given = 0;
    };
    const auto kept = own_costs_of_entries(profile, costs);
    base::Table<FunctionId, Progress> hosts(kept.size());
    for (const CodeCharge& charge : costs.instructions) {
        add(hosts[host_of(profile, charge.frame)].whole, charge.value);
    }
    bool is_partial = false;
    for (CodeCharge& charge : costs.instructions) {
        const FunctionId id = host_of(profile, charge.frame);
        Progress& host = hosts[id];
        if (kept[id] == host.whole || host.whole == 0) continue;
        is_partial |= kept[id] != 0;
        add(host.passed, charge.value);
        const int64_t due =
            std::llround(static_cast<long double>(kept[id]) * host.passed / host.whole);
        charge.value = difference(due, std::exchange(host.given, due));
    }
    std::erase_if(costs.instructions, [](const CodeCharge& charge) { return charge.value == 0; });
    return is_partial;
}

void add_leftover_arcs(const Selection& selection, profile::MetricId metric, Costs& costs) {
    const Profile& profile = selection.profile();
    const auto holder = profile.leftover_arcs.empty() ? std::nullopt : find_other_contexts(profile);
    if (!holder) return;
    absl::flat_hash_map<std::pair<profile::FrameId, profile::FrameId>, size_t> rows;
    for (const profile::LeftoverArc& arc : profile.leftover_arcs) {
        if (arc.metric != metric || !selection.has(arc)) continue;
        const auto [row, is_new] = rows.try_emplace({arc.site, arc.callee}, costs.details.size());
        if (is_new) {
            costs.details.push_back({.holder = *holder, .callee = arc.callee});
            if (arc.site != arc.callee) costs.details.back().site = arc.site;
        }
        add(costs.details[row->second].self, arc.self);
        add(costs.details[row->second].total, arc.total);
    }
    // As with stacks, a time that is corrected to below 0 counts as none.
    for (Detail& detail : costs.details) {
        detail.self = std::max<int64_t>(detail.self, 0);
        detail.total = std::max<int64_t>(detail.total, 0);
    }
}

// Stacks end at whole functions, so the rows of --group line and file come from the instructions.
void add_groups(const Profile& profile, Group kind, Costs& costs) {
    absl::flat_hash_map<std::pair<FunctionId, FunctionId>, size_t> rows;
    for (const CodeCharge& charge : costs.instructions) {
        const FunctionId host = host_of(profile, charge.frame);
        const FunctionId group = profile.lines_of(charge.frame).front().function;
        if (group == host) continue;
        const auto [row, is_new] = rows.try_emplace({host, group}, costs.details.size());
        if (is_new) {
            costs.details.push_back({.holder = host,
                                     .callee = charge.frame,
                                     .is_in_holders_total = kind == Group::file});
        }
        add(costs.details[row->second].self, charge.value);
        add(costs.details[row->second].total, charge.value);
    }
}

}  // namespace

bool is_by_instruction(const Profile& profile, std::string_view metric) {
    const auto found = std::ranges::find(profile.metrics, metric, &profile::Metric::name);
    return !profile.instruction_frames.empty() && found != profile.metrics.end() &&
           found->unit != "ns" && metric != "calls";
}

std::optional<FunctionId> find_other_contexts(const Profile& profile) {
    const auto found = std::ranges::find_if(profile.functions, [&](const auto& function) {
        return profile.modules[function.module].kind == profile::ModuleKind::label &&
               function.symbol == profile::other_contexts;
    });
    if (found == profile.functions.end()) return std::nullopt;
    return static_cast<FunctionId>(found - profile.functions.begin());
}

void add_count_costs(const Selection& selection, profile::MetricId metric, Costs& costs) {
    const Profile& profile = selection.profile();
    add_leftover_arcs(selection, metric, costs);
    if (!is_by_instruction(profile, costs.measure.name)) {
        costs.placement = Placement::at_entries;
        return;
    }
    costs.placement = Placement::counted;
    costs.instructions = instruction_charges(selection, metric);
    const Shape& shape = selection.filter().shape;
    const bool picks_contexts = !shape.focus.empty() || !shape.prune.empty();
    const bool is_grouped = shape.group != Group::function;
    if ((picks_contexts || is_grouped) && scale_to_stacks(profile, costs) && picks_contexts) {
        costs.placement = Placement::scaled;
    }
    if (is_grouped) add_groups(profile, shape.group, costs);
}

}  // namespace sonde::analysis
