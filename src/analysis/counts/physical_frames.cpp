#include "analysis/counts/physical_frames.h"

#include <algorithm>

#include "analysis/own_code.h"

namespace sonde::analysis {
namespace {

// A stack that has a cost ends at its callee's entry.
void mark_entry_frames(profile::Profile& profile) {
    base::Table<profile::StackId, uint8_t> has_cost(profile.stacks.size());
    for (const profile::Sample& sample : profile.samples) has_cost[sample.stack] = 1;
    const auto mark = [&](profile::FrameId id) {
        profile::Frame& frame = profile.frames[id];
        if (frame.is_entry || profile.modules[frame.module].kind == profile::ModuleKind::label) {
            return;
        }
        const profile::SourceLine first = profile.lines_of(id).back();
        set_lines(profile, id, {first.function, profile.functions[first.function].file},
                  std::span(&first, 1));
        frame.is_entry = true;
    };
    for (const profile::StackId id : has_cost.ids()) {
        if (has_cost[id] != 0 && id != profile::StackId::empty) mark(profile.stacks[id].frame);
    }
    for (const profile::LeftoverArc& arc : profile.leftover_arcs) mark(arc.callee);
}

}  // namespace

void set_lines(profile::Profile& profile, profile::FrameId frame, const profile::SourceLine& line,
               std::span<const profile::SourceLine> all) {
    profile::Frame& row = profile.frames[frame];
    profile.lines.insert(profile.lines.end(), all.begin(), all.end());
    row.first_line = static_cast<uint32_t>(profile.lines.size());
    row.line_count = 1;
    row.listed_count = static_cast<uint32_t>(all.size());
    profile.lines.push_back(line);
}

profile::SourceLine physical_line(std::span<const profile::SourceLine> all,
                                  const base::Table<profile::FunctionId, bool>& own) {
    const auto place = std::find_if(all.begin(), all.end() - 1, [&](const auto& line) {
        return own[line.function] && line.line != 0;
    });
    return {all.back().function, place->file, place->line};
}

void keep_physical_frames(profile::Profile& profile) {
    if (!profile.run.is_counted) return;
    mark_entry_frames(profile);
    const auto own = own_functions(profile);
    std::vector<profile::SourceLine> all;
    change_lines(profile, [&](profile::FrameId id) {
        const auto lines = profile.lines_of(id);
        if (lines.size() == 1) return;
        all.assign(lines.begin(), lines.end());
        set_lines(profile, id, physical_line(all, own), all);
    });
}

}  // namespace sonde::analysis
