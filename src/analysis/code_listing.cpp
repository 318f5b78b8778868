#include "analysis/code_listing.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/arithmetic.h"

namespace sonde::analysis {
namespace {

using profile::CodeBlock;
using profile::FrameId;
using profile::FunctionId;
using profile::Profile;
using profile::SourceLine;

constexpr size_t context_instructions = 6;
constexpr size_t longest_whole_listing = 48;

struct Sums {
    base::Table<FrameId, CodeSum> frames;
    base::Table<FunctionId, CodeSum> hosts;  // Of the picked code in each out-of-line function.
};

Sums sum_frames(const Profile& profile, const Costs& costs, const PickedCode& picked) {
    const CodeTree tree = code_tree(profile, costs);
    Sums sums;
    sums.frames.resize(profile.frames.size());
    sums.hosts.resize(profile.functions.size());
    for (uint32_t i = 1; i < tree.nodes.size(); ++i) {
        const CostNode& node = tree.nodes[i];
        const auto lines = profile.all_lines_of(node.frame);
        if (picked.within(lines).empty()) continue;
        for (CodeSum* sum : {&sums.frames[node.frame], &sums.hosts[lines.back().function]}) {
            sum->charge(i, node, node.self, tree.own[i]);
            sum->limit(tree, lines.back().function);
        }
    }
    return sums;
}

std::vector<SourceLine> lines_at(const CodeBlock& block, uint32_t position) {
    std::vector<SourceLine> lines{block.positions[position].line};
    while (block.positions[position].caller != 0) {
        position -= block.positions[position].caller;
        lines.push_back(block.positions[position].line);
    }
    return lines;
}

// By out-of-line function, and then by file offset.
using Instructions = std::map<FunctionId, std::map<uint64_t, ListedInstruction>>;

Instructions gather_instructions(const Profile& profile, const PickedCode& picked) {
    Instructions all;
    for (const CodeBlock& block : profile.code_blocks) {
        const auto is_picked = [&](const CodeBlock::Position& position) {
            return picked.is_everything() || picked.names(position.line.function);
        };
        if (std::ranges::none_of(block.positions, is_picked)) continue;
        auto span = block.spans.begin();
        uint64_t span_start = 0;
        for (const CodeBlock::Instruction& row : block.instructions) {
            while (row.start >= span_start + span->size) span_start += span++->size;
            std::vector<SourceLine> lines = lines_at(block, span->position);
            if (picked.within(lines).empty()) continue;
            auto& listed = all[lines.back().function];
            listed.try_emplace(block.offset + row.start,
                               ListedInstruction{&block, &row, std::move(lines)});
        }
    }
    return all;
}

void add_costs(const Profile& profile, const Sums& sums, ListedFunction& function,
               std::map<uint64_t, ListedInstruction>& code) {
    for (const FrameId frame : function.frames) {
        const CodeCost& cost = sums.frames[frame].cost();
        const uint64_t offset = profile.frames[frame].offset;
        auto found = code.upper_bound(offset);
        if (found == code.begin() || (--found, offset - found->first >= found->second.row->size)) {
            add(function.unlisted, cost.self);
            continue;
        }
        add(found->second.cost.self, cost.self);
        add(found->second.cost.total, cost.total);
        add(found->second.cost.own, cost.own);
    }
}

void mark(std::vector<ListedInstruction>& code, double least_cost, bool shows_all) {
    const auto heat = [](const ListedInstruction& each) {
        return std::abs(static_cast<double>(std::max(each.cost.self, each.cost.own)));
    };
    std::set<uint64_t> targets;
    double highest = 0;
    for (const ListedInstruction& each : code) {
        targets.insert(each.row->target);
        highest = std::max(highest, heat(each));
    }
    for (size_t i = 0; i < code.size(); ++i) {
        code[i].is_target = targets.contains(code[i].address());
        code[i].is_near_cost |= shows_all || code.size() <= longest_whole_listing;
        if (heat(code[i]) < std::min(least_cost, highest)) continue;
        const size_t end = std::min(code.size(), i + context_instructions + 1);
        for (size_t near = i - std::min(i, context_instructions); near < end; ++near) {
            code[near].is_near_cost = true;
        }
    }
}

}  // namespace

std::vector<ListedInstruction> list_instructions(const Profile& profile, FunctionId host) {
    const PickedCode picked(profile, ListingOptions{.id = host});
    Instructions all = gather_instructions(profile, picked);
    std::vector<ListedInstruction> instructions;
    for (auto& [offset, each] : all[host]) instructions.push_back(std::move(each));
    return instructions;
}

CodeListing list_code(const Profile& profile, const Costs& costs, const ListingOptions& options) {
    const PickedCode picked(profile, options);
    const Sums sums = sum_frames(profile, costs, picked);
    Instructions instructions = gather_instructions(profile, picked);

    const auto weight = [&](FunctionId id) {
        const CodeCost& cost = sums.hosts[id].cost();
        return picked.is_everything() ? std::max(cost.self, cost.own) : cost.total;
    };
    std::vector<FunctionId> hosts;
    for (const FunctionId id : profile.functions.ids()) {
        const bool is_hot =
            weight(id) != 0 &&
            std::abs(share(weight(id), costs.measure.total)) >= options.threshold &&
            profile.modules[profile.functions[id].module].kind == profile::ModuleKind::file;
        const bool is_asked_for = weight(id) != 0 || instructions.contains(id);
        if (picked.is_everything() ? is_hot : is_asked_for) hosts.push_back(id);
    }
    std::ranges::stable_sort(hosts, std::greater(), weight);

    CodeListing listing{.left_out = hosts.size() - std::min(hosts.size(), options.limit)};
    hosts.resize(hosts.size() - listing.left_out);
    std::map<FunctionId, std::vector<FrameId>> frames;
    for (const FrameId id : profile.frames.ids()) {
        if (!sums.frames[id].is_charged()) continue;
        frames[profile.all_lines_of(id).back().function].push_back(id);
    }
    for (const FunctionId id : hosts) {
        ListedFunction function{
            .function = id, .cost = sums.hosts[id].cost(), .frames = frames[id]};
        add_costs(profile, sums, function, instructions[id]);
        for (auto& [offset, each] : instructions[id])
            function.instructions.push_back(std::move(each));
        mark(function.instructions,
             options.threshold * std::abs(static_cast<double>(costs.measure.total)),
             !picked.is_everything());
        listing.functions.push_back(std::move(function));
    }
    return listing;
}

}  // namespace sonde::analysis
