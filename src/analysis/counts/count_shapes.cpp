#include "analysis/counts/count_shapes.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "analysis/counts/count_costs.h"
#include "analysis/counts/count_warnings.h"
#include "analysis/counts/physical_frames.h"
#include "analysis/own_code.h"
#include "analysis/stack_editor.h"

namespace sonde::analysis {
namespace {

using profile::FrameId;
using profile::Profile;
using profile::SourceLine;
using profile::StackId;

void turn_arcs_into_stacks(Profile& profile, profile::FunctionId label) {
    std::optional<FrameId> root;
    std::erase_if(profile.samples, [&](const profile::Sample& sample) {
        const FrameId frame = profile.stacks[sample.stack].frame;
        if (sample.stack == StackId::empty || host_of(profile, frame) != label) return false;
        root = frame;
        return true;
    });
    if (!root) return;
    StackEditor editor(profile);
    for (const profile::LeftoverArc& arc : profile.leftover_arcs) {
        if (arc.self <= 0) continue;
        StackId stack = editor.stack(StackId::empty, *root);
        if (arc.site != arc.callee) stack = editor.stack(stack, arc.site);
        profile.samples.push_back(
            {arc.time, arc.thread, editor.stack(stack, arc.callee), arc.metric, 1, arc.self});
    }
}

template <class IsDropped>
void drop_instructions(Profile& profile, IsDropped is_dropped) {
    for (FrameId& frame : profile.instruction_frames) {
        if (frame != profile::no_frame && is_dropped(frame)) frame = profile::no_frame;
    }
    std::erase_if(profile.call_times, [&](const auto& row) { return is_dropped(row.callee); });
}

}  // namespace

void give_up_leftover_arcs(Profile& profile, const Shape& shape) {
    const bool picks_stacks = !shape.focus.empty() || !shape.prune.empty();
    const bool changes_functions = !shape.modules.empty() || !shape.hide.empty() ||
                                   shape.own_code || shape.group != Group::function;
    if (!picks_stacks && !changes_functions) return;
    const auto label = find_other_contexts(profile);
    if (label) {
        profile.warnings.push_back(
            {"filtered-leftovers",
             fmt::format(
                 "{:.1f}% of the instructions is in [other contexts], which have no stacks, "
                 "so {}.",
                 100 * share_of_other_contexts(profile),
                 picks_stacks ? "the filter cannot tell what they called"
                              : "under this filter their outer callers' totals are too low"),
             "Count again with --only, or look without the filter."});
    }
    if (label && !picks_stacks) turn_arcs_into_stacks(profile, *label);
    profile.leftover_arcs.clear();
    // These are summed over contexts, and by function.
    if (picks_stacks || shape.group != Group::function) profile.call_times.clear();
}

bool are_only_inlined(const Profile& profile, const FunctionSet& functions) {
    bool is_inlined = false;
    for (const FrameId id : profile.frames.ids()) {
        if (functions[host_of(profile, id)]) return false;
        for (const SourceLine& line : profile.all_lines_of(id))
            is_inlined |= functions[line.function];
    }
    return is_inlined && profile.run.is_counted;
}

void spare_outermost_hosts(const Profile& profile, FunctionSet& library) {
    if (!profile.run.is_counted) return;
    FunctionSet hosts(profile.functions.size());
    const auto is_own = [&](const SourceLine& line) { return !library[line.function]; };
    for (const FrameId id : profile.frames.ids()) {
        if (std::ranges::any_of(profile.all_lines_of(id), is_own))
            hosts[host_of(profile, id)] = true;
    }
    base::Table<StackId, bool> is_below_own(profile.stacks.size());
    for (const StackId id : profile.stacks.ids()) {
        if (id == StackId::empty) continue;
        const profile::Stack& stack = profile.stacks[id];
        const profile::FunctionId function = host_of(profile, stack.frame);
        // The callers of a context past the budget are not known.
        const bool is_known =
            profile.modules[profile.frames[stack.frame].module].path != profile::other_contexts;
        if (hosts[function] && !is_below_own[stack.caller]) library[function] = false;
        is_below_own[id] = is_below_own[stack.caller] || hosts[function] || !is_known;
    }
}

void hide_counted_code(Profile& profile, const FunctionSet& hidden) {
    if (!profile.run.is_counted) return;
    drop_instructions(profile, [&](FrameId frame) { return hidden[host_of(profile, frame)]; });
    const auto own = own_functions(profile);
    std::vector<SourceLine> shown;
    change_lines(profile, [&](FrameId id) {
        const auto all = profile.all_lines_of(id);
        if (hidden[all.back().function]) return;
        shown.assign(all.begin(), all.end());
        if (std::erase_if(shown, [&](auto& line) { return hidden[line.function]; }) == 0) return;
        set_lines(profile, id, physical_line(shown, own), shown);
    });
}

void keep_counted_modules(Profile& profile, const ModuleSet& kept) {
    drop_instructions(profile, [&](FrameId frame) { return !kept[profile.frames[frame].module]; });
}

void group_counted_code(Profile& profile, Group group,
                        const std::function<SourceLine(SourceLine)>& group_of) {
    if (group == Group::module) profile.instruction_frames.clear();
    std::optional<std::pair<uint32_t, FrameId>> last;  // Its old first line, and itself.
    for (const FrameId id : profile.instruction_frames) {
        if (id == profile::no_frame) continue;
        profile::Frame& frame = profile.frames[id];
        if (last && last->first == frame.first_line) {
            frame.first_line = profile.frames[last->second].first_line;
            frame.listed_count = profile.frames[last->second].listed_count;
            continue;
        }
        last.emplace(frame.first_line, id);
        const SourceLine line = profile.lines_of(id).front();
        const SourceLine entry{line.function, profile.functions[line.function].file};
        const std::array all = {group_of(line), group_of(entry)};
        set_lines(profile, id, all.front(), all);
    }
}

}  // namespace sonde::analysis
