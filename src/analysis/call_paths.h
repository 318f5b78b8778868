// A metric's stacks as a tree of source lines, inlined functions among them, and its sums by
// function and by arc.
#pragma once

#include <span>
#include <vector>

#include "analysis/functions.h"
#include "analysis/patterns.h"
#include "analysis/selection.h"

namespace sonde::analysis {

// Steps are in preorder: a step's caller is the last before it that is one less deep.
struct PathStep {
    uint32_t line = 0;  // Into `Profile::lines`.
    uint32_t depth = 0;
    int64_t self = 0;
    int64_t total = 0;
    bool is_inlined = false;
};

// All the calls from one function to another.
struct CallArc {
    profile::FunctionId caller{};
    profile::FunctionId callee{};
    int64_t value = 0;  // With the callee's callees. Recursion counts once.
    int64_t self = 0;   // The callee's own cost, in these calls. Only stacks tell it.
    int64_t calls = 0;
    int64_t indirect = 0;      // The part of `value` that passes through functions left out.
    profile::SourceLine site;  // The caller's line that has the most of `value`.
    bool has_other_sites = false;
    bool is_inlined = false;  // At every site.
};

struct PathSums {
    std::vector<FunctionCost> functions;
    std::vector<CallArc> arcs;
};

std::vector<PathStep> call_paths(const profile::Profile& profile, const Costs& costs);

// Only the stacks through one of these, from its outermost call inwards.
void keep_from_roots(const profile::Profile& profile, std::vector<PathStep>& steps,
                     const FunctionSet& roots);
// Only the stacks through one of these, up to its innermost call, which keeps its total.
void keep_to_leaves(const profile::Profile& profile, std::vector<PathStep>& steps,
                    const FunctionSet& leaves);

// Arcs pass over the functions that are not kept. An empty set keeps all.
PathSums sum_paths(const profile::Profile& profile, std::span<const PathStep> steps,
                   const FunctionSet& kept = {});

}  // namespace sonde::analysis
