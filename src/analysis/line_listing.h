// One metric by source line.
#pragma once

#include <set>

#include "analysis/listing_parts.h"

namespace sonde::analysis {

struct LineCost {
    profile::SourceLine line;  // Without a file, it stands for all of its function.
    CodeCost cost;
};

// The lines of one function in one file that are worth showing, in order. There can be gaps.
struct AnnotatedFunction {
    profile::FunctionId function{};
    profile::FileId file{};
    std::vector<LineCost> lines;
};

struct LineListing {
    std::vector<LineCost> hottest;  // By self cost.
    std::vector<LineCost> own;      // The user's, by own cost.
    std::vector<AnnotatedFunction> functions;
    std::vector<profile::FrameId> frames;  // Enough of them to reach the source of all these.
};

// A listing shows so many lines on each side of one that has a cost.
inline constexpr uint32_t context_lines = 2;

// Adds those from `first` to `last`, unless `first` is unknown or they are too many for a function.
void add_lines(std::set<uint32_t>& numbers, uint32_t first, uint32_t last);

LineListing list_lines(const profile::Profile& profile, const Costs& costs,
                       const ListingOptions& options);

}  // namespace sonde::analysis
