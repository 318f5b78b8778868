#include "analysis/counts/jumps.h"

#include <algorithm>

#include "analysis/arithmetic.h"
#include "analysis/counts/count_costs.h"

namespace sonde::analysis {
namespace {

void add_jumps(JumpCount& sum, const JumpCount& more) {
    add(sum.executed, more.executed);
    add(sum.taken, more.taken);
}

JumpCount jumps_under(const auto& sums, const auto& key) {
    const auto found = sums.find(key);
    return found == sums.end() ? JumpCount() : found->second;
}

}  // namespace

std::vector<CountedJump> count_jumps(const Selection& selection) {
    const profile::Profile& profile = selection.profile();
    if (profile.instruction_frames.empty()) return {};
    base::Table<profile::CodeRunId, JumpCount> counts(profile.code_runs.size());
    for (const profile::Execution& row : profile.executions) {
        if (selection.has(row)) add_jumps(counts[row.run], {row.count, row.jumps});
    }
    std::vector<CountedJump> jumps;
    for_each_run(profile, [&](profile::CodeRunId id, size_t first) {
        const profile::CodeRun& run = profile.code_runs[id];
        const size_t last = first + run.instruction_count - 1;
        const profile::FrameId frame = profile.instruction_frames[last];
        if (run.jump == profile::Jump::none || counts[id].executed == 0) return;
        if (frame == profile::no_frame) return;
        const uint64_t end = profile.frames[frame].offset + profile.instructions[last].size;
        jumps.push_back(
            {counts[id], frame, run.jump, run.jump_distance == 0 ? 0 : end + run.jump_distance});
    });
    // Runs overlap.
    const auto place_of = [&](const CountedJump& jump) {
        return std::pair(profile.frames[jump.frame].module, profile.frames[jump.frame].offset);
    };
    std::ranges::sort(jumps, {}, place_of);
    size_t kept = 0;
    for (const CountedJump& jump : jumps) {
        if (kept > 0 && place_of(jumps[kept - 1]) == place_of(jump)) {
            add_jumps(jumps[kept - 1], jump);
        } else {
            jumps[kept++] = jump;
        }
    }
    jumps.resize(kept);
    return jumps;
}

Branches::Branches(const Selection& selection) {
    const profile::Profile& profile = selection.profile();
    for (const CountedJump& jump : count_jumps(selection)) {
        if (jump.kind != profile::Jump::conditional) continue;
        const profile::Frame& frame = profile.frames[jump.frame];
        by_place_[{frame.module, frame.offset}] = {jump.executed, jump.taken};
        const profile::SourceLine& shown = profile.lines_of(jump.frame).front();
        add_jumps(by_hosts_line_[shown], jump);
        for (const profile::SourceLine& line : profile.all_lines_of(jump.frame)) {
            add_jumps(by_line_[line], jump);
            if (line.file == shown.file && line.line == shown.line) break;
        }
    }
}

JumpCount Branches::at(profile::ModuleId module, uint64_t offset) const {
    return jumps_under(by_place_, std::pair(module, offset));
}

JumpCount Branches::on_line(const profile::SourceLine& line) const {
    return jumps_under(by_line_, line);
}

JumpCount Branches::on_hosts_line(const profile::SourceLine& line) const {
    return jumps_under(by_hosts_line_, line);
}

}  // namespace sonde::analysis
