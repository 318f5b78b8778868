// What the listings of source and of assembly share.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/arithmetic.h"
#include "analysis/code_tree.h"
#include "analysis/selection.h"

namespace sonde::analysis {

struct ListingOptions {
    std::string function;  // As base::FunctionName reads it. Empty for the hottest.
    double threshold = 0;  // What has less of the total is shown only beside what has more.
    size_t limit = SIZE_MAX;
    std::optional<profile::FunctionId> id;  // Just this function, in place of a name.
};

struct CodeCost {
    int64_t self = 0;
    int64_t total = 0;  // With inlined code and callees. Recursion counts once.
    int64_t own = 0;    // For the user's code: with the library code that it calls or inlines.
};

// The functions that a name means, with the code that is inlined into them. No name means all.
class PickedCode {
public:
    // Throws base::Error, with the nearest names, if the recording has no such function.
    PickedCode(const profile::Profile& profile, const std::string& name);
    PickedCode(const profile::Profile& profile, const ListingOptions& options);

    bool is_everything() const { return is_everything_; }
    bool names(profile::FunctionId function) const { return named_[function]; }
    // Those of an address's lines, innermost first, that are picked.
    std::span<const profile::SourceLine> within(std::span<const profile::SourceLine> lines) const;
    // The frames that have any, whether or not they have a cost.
    std::vector<profile::FrameId> frames(const profile::Profile& profile) const;

private:
    bool is_everything_;
    base::Table<profile::FunctionId, bool> named_;
};

// Sums the cost of one place in the code over the nodes of a `code_tree`, which must come in order.
class CodeSum {
public:
    const CodeCost& cost() const { return cost_; }
    bool is_charged() const { return counted_until_ != 0; }

    void limit(const CodeTree& tree, profile::FunctionId function) {
        cost_.total = tree.limited(cost_.total, function);
    }

    void charge(uint32_t position, const CostNode& node, int64_t self, int64_t own) {
        add(cost_.self, self);
        add(cost_.own, own);
        if (position < counted_until_) return;
        add(cost_.total, node.total);
        counted_until_ = node.end;
    }

private:
    CodeCost cost_;
    uint32_t counted_until_ = 0;  // Nodes before this lie under a call that is already counted.
};

}  // namespace sonde::analysis
