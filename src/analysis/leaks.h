// The blocks of one kind that the leak scans found, by the line that allocated them.
#pragma once

#include <optional>
#include <vector>

#include "analysis/sources.h"

namespace sonde::analysis {

// What keeps some of a line's blocks alive. It can lack both parts.
struct Keeper {
    std::optional<profile::RootId> root;
    std::optional<profile::SourceLine> block;  // Where the nearest other block was allocated.
    Amount amount;
};

// Blocks that are lost because a line's blocks are.
struct Dependent {
    profile::SourceLine place;
    Amount amount;
};

struct Leak {
    Amount direct;
    Amount indirect;
    std::vector<Dependent> dependents;  // Both by bytes, descending.
    std::vector<Keeper> keepers;
};

struct Leaks {
    profile::LeakKind kind{};
    Sources sources;
    std::vector<Leak> rows;  // For each of the top sources.
};

// Under `definite`, a line answers for the indirectly lost blocks that its own blocks hold, too.
Leaks leaks(const Selection& selection, const Origins& origins, profile::LeakKind kind,
            const Listing& listing);

}  // namespace sonde::analysis
