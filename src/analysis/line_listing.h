// One metric by source line.
#pragma once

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

LineListing list_lines(const profile::Profile& profile, const Costs& costs,
                       const ListingOptions& options);

}  // namespace sonde::analysis
