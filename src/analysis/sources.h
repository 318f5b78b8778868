// The lines that a cost comes from, each with the stacks that lead to it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/origins.h"

namespace sonde::analysis {

// How much of a list to give.
struct Listing {
    size_t most_sources = 10;
    double threshold = 0;  // The least fraction of the total that a source must have.
    size_t most_stacks = 3;
    // If set, a stack is so many callers of its source, up to `main`. Otherwise it is whole.
    std::optional<size_t> depth;
};

struct Backtrace {
    std::vector<profile::SourceLine> lines;  // Innermost first.
    bool goes_on = false;                    // There are callers past the listing's depth.
    int64_t value = 0;
};

// What a list leaves out.
struct Rest {
    size_t count = 0;
    int64_t value = 0;
};

struct Source : OriginCost {
    std::vector<Backtrace> stacks;
    Rest other_stacks;
};

// The origins with the largest positive costs, descending.
class Sources {
public:
    static constexpr uint32_t none = Origins::none;

    Sources(const Origins& origins, const Costs& costs, const Listing& listing);

    const Measure& measure() const { return measure_; }
    const std::vector<Source>& top() const { return top_; }
    const Rest& others() const { return others_; }

    // The index in `top` of a stack's origin, or `none`.
    uint32_t row_of(profile::StackId stack) const;
    uint32_t row_of(profile::SiteId site) const;
    // Each row's part of other costs.
    std::vector<int64_t> parts_of(const Costs& costs) const;

private:
    void find_stacks(const Costs& costs, const Listing& listing);

    const Origins* origins_;
    Measure measure_;
    std::vector<Source> top_;
    Rest others_;
    std::vector<uint32_t> row_of_line_;
};

}  // namespace sonde::analysis
