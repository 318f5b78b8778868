#include "analysis/cost_tree.h"

#include "analysis/arithmetic.h"

namespace sonde::analysis {

using profile::StackId;

std::vector<CostNode> cost_tree(const profile::Profile& profile, const Costs& costs) {
    const auto stack_count = static_cast<uint32_t>(profile.stacks.size());

    // Callers have lower ids than callees, so a backward pass gives the size of every subtree.
    base::Table<StackId, uint32_t> slots(stack_count);
    slots[StackId::empty] = 1;
    for (const Charge& charge : costs.charges) slots[charge.stack] = 1;
    for (uint32_t i = stack_count - 1; i > 0; --i) {
        const uint32_t size = slots[StackId{i}];
        if (size == 0) continue;
        uint32_t& callers_size = slots[profile.stacks[StackId{i}].caller];
        callers_size += size + (callers_size == 0);
    }

    // A forward pass turns each size into a position. `end` grows as the children are placed.
    std::vector<CostNode> nodes(slots[StackId::empty]);
    slots[StackId::empty] = 0;
    nodes[0].end = 1;
    for (uint32_t i = 1; i < stack_count; ++i) {
        const uint32_t size = slots[StackId{i}];
        if (size == 0) continue;
        const profile::Stack& stack = profile.stacks[StackId{i}];
        uint32_t& next_free = nodes[slots[stack.caller]].end;
        const uint32_t position = next_free;
        next_free += size;
        slots[StackId{i}] = position;
        nodes[position] = {stack.frame, position + 1};
    }

    for (const Charge& charge : costs.charges) add(nodes[slots[charge.stack]].self, charge.value);
    for (size_t i = nodes.size(); i-- > 0;) {
        CostNode& node = nodes[i];
        node.total = node.self;
        for (size_t child = i + 1; child < node.end; child = nodes[child].end) {
            add(node.total, nodes[child].total);
        }
    }
    add(nodes[0].self, costs.measure.total - nodes[0].total);
    nodes[0].total = costs.measure.total;
    return nodes;
}

}  // namespace sonde::analysis
