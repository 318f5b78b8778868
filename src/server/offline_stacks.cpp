#include "server/offline_stacks.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>
#include <set>

#include "server/offline_parts.h"

namespace sonde::server {
namespace {

using profile::StackId;

// Each caller's callees are together, and the callers are in order.
std::vector<StackId> used_stacks(const analysis::Selection& selection) {
    const profile::Profile& profile = selection.profile();
    base::Table<StackId, uint8_t> is_used(profile.stacks.size());
    for (const profile::Sample& sample : profile.samples) is_used[sample.stack] = 1;
    for (const profile::SiteId id : profile.heap_sites.ids()) {
        const profile::HeapSite& site = profile.heap_sites[id];
        if (selection.keeps(id, site.pool)) is_used[site.stack] = 1;
    }
    std::vector<StackId> used;
    for (uint32_t i = profile.stacks.size() - 1; i > 0; --i) {
        if (!is_used[StackId{i}]) continue;
        is_used[profile.stacks[StackId{i}].caller] = 1;
        used.push_back(StackId{i});
    }
    std::ranges::sort(used, {}, [&](StackId id) {
        return std::pair(profile.stacks[id].caller, profile.stacks[id].frame);
    });
    return used;
}

}  // namespace

PageStacks::PageStacks(const analysis::Selection& selection, const analysis::Origins& origins)
    : profile_(selection.profile()), origins_(origins), numbers_(profile_.stacks.size()) {
    const std::vector<StackId> used = used_stacks(selection);
    absl::flat_hash_map<std::pair<profile::FrameId, uint32_t>, uint32_t> frame_numbers;
    std::vector<std::pair<StackId, uint32_t>> pending = {{StackId::empty, 0}};
    while (!pending.empty()) {
        const auto [id, depth] = pending.back();
        pending.pop_back();
        numbers_[id] = nodes_.size();
        Node& node = nodes_.emplace_back(Node{.depth = depth});
        if (id != StackId::empty) {
            const Frame frame{profile_.stacks[id].frame, origin_within(id)};
            node.frame =
                frame_numbers.try_emplace({frame.id, frame.origin}, frames_.size()).first->second;
            if (node.frame == frames_.size()) frames_.push_back(frame);
        }
        const auto caller_of = [&](StackId callee) { return profile_.stacks[callee].caller; };
        for (auto at = std::ranges::upper_bound(used, id, {}, caller_of);
             at != used.begin() && caller_of(*--at) == id;) {
            pending.emplace_back(*at, depth + 1);
        }
    }
}

uint32_t PageStacks::origin_within(StackId stack) const {
    const auto lines = profile_.lines_of(profile_.stacks[stack].frame);
    const auto found = std::ranges::find(lines, profile_.lines[origins_[stack].line]);
    return found == lines.end() ? 0 : found - lines.begin() + 1;
}

std::vector<profile::FrameId> PageStacks::frames() const {
    std::vector<profile::FrameId> ids;
    ids.reserve(frames_.size());
    for (const Frame& frame : frames_) ids.push_back(frame.id);
    return ids;
}

void PageStacks::write(Reply& reply) const {
    write_places(reply);
    write_tree(reply);
    write_starts(reply);
}

void PageStacks::write_starts(Reply& reply) const {
    std::set<std::array<uint32_t, 2>> starts;
    for (const StackId id : numbers_.ids()) {
        if (numbers_[id] == 0) continue;
        analysis::StackLines walk(profile_, id);
        for (uint32_t steps = walk.remaining() + 1; steps > 0; --steps) {
            const profile::FunctionId callee = walk.line().function;
            if (walk.step_within_program() || walk.is_done()) continue;
            starts.insert({base::index(walk.line().function), base::index(callee)});
        }
    }
    reply.key("starts").array(starts, [&](const auto& call) { reply.array(call); });
}

// Places are in the order of the profile's lines, by which the analyses break ties.
void PageStacks::write_places(Reply& reply) const {
    const std::vector<uint32_t> first_equal = analysis::first_equal_lines(profile_);
    std::vector<uint32_t> rank = first_equal;
    for (const StackId id : profile_.stacks.ids()) {
        const uint32_t line = origins_[id].line;
        if (line != analysis::Origins::none) rank[first_equal[line]] = line;
    }
    std::vector<uint32_t> mentions;
    for (const Frame& frame : frames_) {
        const profile::Frame& row = profile_.frames[frame.id];
        for (uint32_t i = 0; i < row.line_count; ++i) {
            mentions.push_back(rank[first_equal[row.first_line + i]]);
        }
    }
    std::vector<uint32_t> places = mentions;
    std::ranges::sort(places);
    places.erase(std::unique(places.begin(), places.end()), places.end());

    const auto& lines = profile_.lines;
    reply.key("places").object([&] {
        pack_changes(reply, "function", places, [&](uint32_t i) { return lines[i].function; });
        pack(reply, "file", places, [&](uint32_t i) { return lines[i].file; });
        pack_changes(reply, "line", places, [&](uint32_t i) { return lines[i].line; });
        pack(reply, "isOwn", places,
             [&](uint32_t i) { return origins_.is_own(lines[i].function); });
        pack(reply, "isOwnLine", places, [&](uint32_t i) { return origins_.is_own(lines[i]); });
    });
    reply.key("frames").object([&] {
        pack(reply, "size", frames_, [&](auto& row) { return profile_.frames[row.id].line_count; });
        pack(reply, "origin", frames_, &Frame::origin);
        absl::flat_hash_map<profile::FrameId, uint32_t> firsts;
        pack(reply, "sameAddress", base::IdRange<uint32_t>{static_cast<uint32_t>(frames_.size())},
             [&](uint32_t i) { return i - firsts.try_emplace(frames_[i].id, i).first->second; });
        pack_changes(reply, "places", mentions, [&](uint32_t line) {
            return std::ranges::lower_bound(places, line) - places.begin();
        });
    });
}

// Few frames can follow any one, so each is written as its position among those that have followed
// its caller's. A 0 brings another from `newCallees`: how many frames back it was first
// seen, or 0 if it never was.
void PageStacks::write_tree(Reply& reply) const {
    Packed returns;
    Packed choices;
    Packed new_callees;
    absl::flat_hash_map<std::pair<uint32_t, uint32_t>, uint32_t> positions;
    std::vector<uint32_t> callee_counts(frames_.size() + 1);
    std::vector<uint32_t> path = {static_cast<uint32_t>(frames_.size())};
    uint32_t seen = 0;
    for (const Node& node : std::span(nodes_).subspan(1)) {
        returns.add(path.size() - node.depth);
        path.resize(node.depth);
        uint32_t& count = callee_counts[path.back()];
        const auto [entry, is_new] = positions.try_emplace({path.back(), node.frame}, count + 1);
        choices.add(is_new ? 0 : entry->second);
        if (is_new) {
            ++count;
            new_callees.add(seen - node.frame);
            seen = std::max(seen, node.frame + 1);
        }
        path.push_back(node.frame);
    }
    returns.write(reply, "returns");
    choices.write(reply, "choices");
    new_callees.write(reply, "newCallees");
}

}  // namespace sonde::server
