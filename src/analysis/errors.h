// The errors and totals of a checked run, and the crashes of any run.
#pragma once

#include <vector>

#include "analysis/origins.h"
#include "analysis/selection.h"

namespace sonde::analysis {

inline bool is_crash(const profile::Error& error) { return error.kind == "crash"; }

// One fault at one stack, in however many processes or runs. Each crash stands alone.
struct DistinctError {
    std::vector<const profile::Error*> rows;  // The first speaks for all.
    uint64_t count = 0;

    const profile::Error& first() const { return *rows.front(); }
};

// In the order in which they first happened, since later errors often follow from the first.
std::vector<DistinctError> distinct_errors(const Selection& selection);

// Whether a whole run has a crash, and no other error.
bool has_unexplained_crash(const Selection& selection);

// The selected processes' latest rows, summed. `processes` counts those that have one.
struct CheckSums : profile::CheckTotals {
    size_t processes = 0;
};
CheckSums check_sums(const Selection& selection);

std::vector<const profile::UnclosedDescriptor*> unclosed_descriptors(const Selection& selection);

// Innermost first, with inlined functions.
std::vector<profile::SourceLine> whole_stack(const profile::Profile& profile,
                                             profile::StackId stack);
// The same, without the runtime's start-up code.
std::vector<profile::SourceLine> program_stack(const profile::Profile& profile,
                                               profile::StackId stack);

// The frames of every error's stacks, and of where descriptors were opened.
std::vector<profile::FrameId> error_frames(const profile::Profile& profile);

}  // namespace sonde::analysis
