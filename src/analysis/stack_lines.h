// A stack as people read it: one source line after another, inlined functions among them.
#pragma once

#include <cstdint>
#include <vector>

#include "profile/profile.h"

namespace sonde::analysis {

// Whether a call is one by which the C runtime starts `main` or a thread.
bool starts_program(const profile::Function& caller, const profile::Function& callee);

// For each of `Profile::lines`, the index of the first that equals it. Many addresses share a line.
std::vector<uint32_t> first_equal_lines(const profile::Profile& profile);

// Walks from a stack's innermost function outwards.
class StackLines {
public:
    StackLines(const profile::Profile& profile, profile::StackId stack) : profile_(&profile) {
        enter(stack);
    }

    bool is_done() const { return stack_ == profile::StackId::empty; }
    profile::StackId stack() const { return stack_; }
    uint32_t index() const { return index_; }          // Into `Profile::lines`.
    uint32_t remaining() const { return remaining_; }  // Of this frame's functions.
    const profile::SourceLine& line() const { return profile_->lines[index_]; }
    const profile::Function& function() const { return profile_->functions[line().function]; }

    void step() {
        if (remaining_ == 0) return enter(profile_->stacks[stack_].caller);
        --remaining_;
        ++index_;
    }

    // Steps, and returns whether there is a caller that is not the runtime's start-up code.
    bool step_within_program() {
        const profile::Function& callee = function();
        step();
        return !is_done() && !starts_program(function(), callee);
    }

private:
    void enter(profile::StackId stack) {
        stack_ = stack;
        if (is_done()) return;
        const profile::Frame& frame = profile_->frames[profile_->stacks[stack].frame];
        index_ = frame.first_line;
        remaining_ = frame.line_count - 1;
    }

    const profile::Profile* profile_;
    profile::StackId stack_{};
    uint32_t index_ = 0;
    uint32_t remaining_ = 0;
};

}  // namespace sonde::analysis
