#include "server/offline_counts.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/code_tree.h"
#include "analysis/counts/inlined_code.h"
#include "analysis/counts/jumps.h"
#include "analysis/counts/physical_frames.h"
#include "render/count_text.h"

namespace sonde::server {
namespace {

using analysis::CodeCost;
using analysis::JumpCount;
using analysis::LineCost;
using profile::FrameId;
using profile::Profile;

constexpr uint32_t not_in_page = UINT32_MAX;

// The page's instructions are numbered through all of its hosts.
base::Table<FrameId, uint32_t> number_instructions(const Profile& profile, const PageCode& code) {
    base::Table<profile::FunctionId, std::span<const PageCode::Instruction>> of_host(
        profile.functions.size());
    const std::span all(code.instructions);
    for (size_t first = 0, end = 0; first < all.size(); first = end) {
        while (end < all.size() && all[end].host == all[first].host) ++end;
        of_host[all[first].host] = all.subspan(first, end - first);
    }
    base::Table<FrameId, uint32_t> numbers(profile.frames.size(), not_in_page);
    for (const FrameId id : profile.frames.ids()) {
        const auto rows = of_host[analysis::host_of(profile, id)];
        const uint64_t offset = profile.frames[id].offset;
        const auto next =
            std::ranges::upper_bound(rows, offset, {}, &PageCode::Instruction::offset);
        if (next == rows.begin() || offset - next[-1].offset >= next[-1].size) continue;
        numbers[id] = &next[-1] - all.data();
    }
    return numbers;
}

std::vector<CodeCost> costs_of_instructions(const analysis::CodeTree& tree, const PageCode& code,
                                            const base::Table<FrameId, uint32_t>& numbers) {
    std::vector<analysis::CodeSum> sums(code.instructions.size());
    for (uint32_t i = 1; i < tree.nodes.size(); ++i) {
        const analysis::CostNode& node = tree.nodes[i];
        if (numbers[node.frame] != not_in_page)
            sums[numbers[node.frame]].charge(i, node, node.self, 0);
    }
    std::vector<CodeCost> costs;
    for (const analysis::CodeSum& sum : sums) {
        const profile::FunctionId host = code.instructions[costs.size()].host;
        costs.push_back({sum.cost().self, tree.limited(sum.cost().total, host)});
    }
    return costs;
}

void write_line_places(Reply& reply, const std::vector<LineCost>& lines) {
    pack_changes(reply, "function", lines, [](auto& row) { return row.line.function; });
    pack_changes(reply, "file", lines, [](auto& row) { return row.line.file; });
    pack_changes(reply, "line", lines, [](auto& row) { return row.line.line; });
}

void write_code_costs(Reply& reply, const auto& rows, auto cost_of) {
    pack(reply, "self", rows, [&](auto& row) { return cost_of(row).self; });
    pack(reply, "callees", rows,
         [&](auto& row) { return analysis::difference(cost_of(row).total, cost_of(row).self); });
}

void write_jump_counts(Reply& reply, const auto& rows, auto jumps_of) {
    pack(reply, "executed", rows, [&](auto& row) { return jumps_of(row).executed; });
    pack(reply, "taken", rows, [&](auto& row) { return jumps_of(row).taken; });
}

void write_page_jumps(Reply& reply, const analysis::Selection& selection, const PageCode& code,
                      std::vector<LineCost> lines) {
    const analysis::Branches branches(selection);
    const auto on_line = [&](const LineCost& row) { return branches.on_hosts_line(row.line); };
    std::erase_if(lines, [&](const LineCost& row) { return on_line(row).executed == 0; });
    reply.key("lines").object([&] {
        write_line_places(reply, lines);
        write_jump_counts(reply, lines, on_line);
    });
    reply.key("instructions").object([&] {
        write_jump_counts(reply, code.instructions, [&](const PageCode::Instruction& each) {
            return branches.at(selection.profile().functions[each.host].module, each.offset);
        });
    });
}

}  // namespace

void keep_counts(PageData& data, std::string_view filter, const analysis::Selection& selection,
                 const PageCode& code) {
    const Profile& profile = selection.profile();
    const auto numbers = number_instructions(profile, code);
    for (size_t i = 0; i < selection.measures().size(); ++i) {
        const analysis::Costs costs = selection.costs(selection.measures()[i].name);
        const analysis::CodeTree tree = analysis::code_tree(profile, costs);
        const std::vector<LineCost> lines = analysis::lines_by_host(profile, tree, code.has_source);
        data.add(fmt::format("counts-{}-{}", filter, i), [&](Reply& reply) {
            reply.field("caveat", render::describe_placement(selection, costs.placement));
            reply.key("lines").object([&] {
                write_line_places(reply, lines);
                write_code_costs(reply, lines, [](const LineCost& row) { return row.cost; });
            });
            reply.key("instructions").object([&] {
                write_code_costs(reply, costs_of_instructions(tree, code, numbers),
                                 std::identity());
            });
        });
        // Every line that ran has instructions, which are the first metric.
        if (i != 0) continue;
        data.add(fmt::format("jumps-{}", filter),
                 [&](Reply& reply) { write_page_jumps(reply, selection, code, lines); });
    }
}

}  // namespace sonde::server
