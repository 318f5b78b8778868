// Plays a program's calls and instructions, and counts them as `sonde count` would.
#pragma once

#include <algorithm>
#include <map>
#include <set>

#include "analysis/counts/physical_frames.h"
#include "unit/analysis/profile_builder.h"

namespace sonde::testing {

// Its metrics are `instructions` and `calls`. A position is a line of the running function, and
// then those of the code that is inlined there.
class CountedRun : public ProfileBuilder {
public:
    explicit CountedRun(size_t budget = SIZE_MAX) : budget_(budget) {
        profile.run.is_counted = true;
        profile.metrics = {{"instructions", "count"}, {"calls", "count"}};
    }

    void call(uint32_t line, Call callee, const Calls& inlined_code = {}) {
        Open open{.site = open_.empty() ? profile::FrameId() : frame_at(line, inlined_code)};
        callee.line = entry_line;
        open.entry = profile.stacks[stack({callee})].frame;
        if (open_.empty()) open.site = open.entry;
        open.is_outermost = std::ranges::count(open_, open.entry, &Open::entry) == 0;
        open.function = callee;
        const profile::StackId caller =
            open_.empty() ? profile::StackId::empty : child(open_.back().caller, open.site);
        open.is_kept = (open_.empty() || open_.back().is_kept) &&
                       (kept_.contains({caller, open.entry}) || kept_.size() < budget_);
        if (open.is_kept) {
            kept_.insert({caller, open.entry});
            open.caller = caller;
            open.stack = child(caller, open.entry);
        } else {
            open.stack =
                open_.back().is_kept ? child(open_.back().stack, others()) : open_.back().stack;
        }
        open_.push_back(open);
        charge(profile::MetricId{1}, 1);
    }

    void leave() { open_.pop_back(); }

    void execute(uint32_t line, int64_t count, const Calls& inlined_code = {}) {
        branch(line, count, -1, inlined_code);
    }

    // A conditional jump, unless `taken` is below 0.
    void branch(uint32_t line, int64_t count, int64_t taken, const Calls& inlined_code = {}) {
        const profile::Frame frame = profile.frames[frame_at(line, inlined_code)];
        const profile::CodeRunId run =
            profile.code_runs.add({frame.module, frame.offset, 1,
                                   taken < 0 ? profile::Jump::none : profile::Jump::conditional});
        profile.instructions.push_back({.size = 1});
        profile.instruction_frames.push_back(profile.frames.add(frame));
        profile.executions.push_back(
            {profile.run.duration, thread, run, count, std::max<int64_t>(taken, 0)});
        charge(profile::MetricId{0}, count);
    }

    profile::Profile finish() {
        profile::Profile result = profile;
        analysis::keep_physical_frames(result);
        return result;
    }

private:
    static constexpr uint32_t entry_line = 1;

    struct Open {
        Call function = "";
        profile::FrameId site{};
        profile::FrameId entry{};
        profile::StackId caller{};
        profile::StackId stack{};
        bool is_kept = false;
        bool is_outermost = false;
    };

    profile::FrameId frame_at(uint32_t line, const Calls& inlined_code) {
        Calls calls = {open_.back().function};
        calls.front().line = line;
        for (const Call& each : inlined_code) calls.push_back(inlined(each));
        return profile.stacks[stack(calls)].frame;
    }

    profile::StackId child(profile::StackId caller, profile::FrameId frame) {
        const auto [entry, is_new] = children_.try_emplace({caller, frame});
        if (is_new) entry->second = profile.stacks.add({caller, frame});
        return entry->second;
    }

    profile::FrameId others() {
        const std::string name(profile::other_contexts);
        module(name).kind = profile::ModuleKind::label;
        return profile.stacks[stack({in_library(name, name)})].frame;
    }

    void charge(profile::MetricId metric, int64_t value) {
        const profile::Time now = profile.run.duration;
        profile.samples.push_back({now, thread, open_.back().stack, metric, 1, value});
        for (const Open& open : open_) {
            if (open.is_kept) continue;
            profile.leftover_arcs.push_back({now, thread, open.site, open.entry, metric,
                                             &open == &open_.back() ? value : 0,
                                             open.is_outermost ? value : 0});
        }
    }

    size_t budget_;
    std::vector<Open> open_;
    std::set<std::pair<profile::StackId, profile::FrameId>> kept_;
    std::map<std::pair<profile::StackId, profile::FrameId>, profile::StackId> children_;
};

}  // namespace sonde::testing
