#include "capture/memory/pointer_graph.h"

#include <algorithm>
#include <array>
#include <queue>

#include "base/error.h"

namespace sonde::capture {
namespace {

constexpr size_t batch_size = 128;
constexpr uint64_t largest_gap = 8 << 10;  // Copying this much costs about one system call.
constexpr uint64_t largest_small_block = RemoteMemory::most_bytes / 2;

constexpr uint64_t aligned_up(uint64_t address) { return (address + 7) & ~uint64_t{7}; }
constexpr uint64_t aligned_down(uint64_t address) { return address & ~uint64_t{7}; }

// Pools nest a few deep. Blocks that pile up would have the same memory read without end.
void refuse_piled_blocks(const BlockIndex& blocks) {
    constexpr size_t deepest_nest = 16;
    constexpr uint64_t most_piled_bytes = 256 << 20;
    std::priority_queue<uint64_t, std::vector<uint64_t>, std::greater<>> ends;
    uint64_t piled_bytes = 0;
    for (uint32_t index = 1; index < blocks.size(); ++index) {
        const BlockIndex::Entry& block = blocks[index];
        if (blocks[index - 1].end() > block.start) ends.push(blocks[index - 1].end());
        while (!ends.empty() && ends.top() <= block.start) ends.pop();
        if (ends.size() >= deepest_nest && (piled_bytes += block.size()) > most_piled_bytes) {
            base::fail("its blocks lie on top of one another, so they cannot be real");
        }
    }
}

}  // namespace

PointerGraph::PointerGraph(const BlockIndex& blocks, RemoteMemory& memory, const Survey& survey,
                           uint8_t known_layouts)
    : blocks_(blocks),
      memory_(memory),
      survey_(survey),
      known_layouts_(known_layouts),
      nodes_(blocks.size()),
      layouts_(blocks.size()) {
    refuse_piled_blocks(blocks);
    // Pages that stay unused cost nothing, and growing would hold two copies.
    long_lists_.reserve(4 * size_t{blocks.size()});
    for (uint32_t first = 0, last = 0; first < blocks.size(); first = last) {
        const BlockIndex::Entry& block = blocks[first];
        last = first + 1;
        if (is_pool(first)) {
            read_pool(first);
            continue;
        }
        if (block.size() > largest_small_block) {
            memory.for_each_piece(block.start, block.end(),
                                  [&](uint64_t address, RemoteMemory::Words words) {
                                      read_words(first, address, words);
                                  });
            continue;
        }
        while (last < blocks.size() && blocks[last].start - blocks[last - 1].end() <= largest_gap &&
               blocks[last].end() - block.start < RemoteMemory::most_bytes - 8 && !is_pool(last)) {
            ++last;
        }
        read_small_blocks(first, last);
    }
    resolve_candidates();
    for (const Doubt& doubt : std::exchange(doubts_, {})) {
        auto& edge = const_cast<Edge&>(edges_from(doubt.source)[doubt.edge]);
        edge = Edge(edge.target(),
                    !counts_as_start(edge.target(), blocks[edge.target()].start + doubt.offset));
    }
}

bool PointerGraph::is_pool(uint32_t block) const {
    return block + 1 < blocks_.size() && blocks_[block + 1].is_custom != 0 &&
           blocks_[block + 1].start < blocks_[block].end();
}

void PointerGraph::read_pool(uint32_t pool) {
    uint32_t next = pool + 1;
    memory_.for_each_piece(blocks_[pool].start, blocks_[pool].end(),
                           [&](uint64_t start, RemoteMemory::Words words) {
                               for (size_t i = 0; i < words.size(); ++i) {
                                   const uint64_t address = start + 8 * i;
                                   while (next < blocks_.size() && blocks_[next].end() <= address)
                                       ++next;
                                   if (next == blocks_.size() || address < blocks_[next].start)
                                       read_words(pool, address, words.subspan(i, 1));
                               }
                           });
}

void PointerGraph::read_small_blocks(uint32_t first, uint32_t last) {
    const uint64_t start = aligned_down(blocks_[first].start);
    const RemoteMemory::Words words = memory_.read(start, aligned_down(blocks_[last - 1].end()));
    for (uint32_t block = first; block < last; ++block) {
        const uint64_t from = aligned_up(blocks_[block].start);
        const uint64_t to = aligned_down(blocks_[block].end());
        if (from < to) read_words(block, from, words.subspan((from - start) / 8, (to - from) / 8));
    }
}

void PointerGraph::read_words(uint32_t block, uint64_t address, RemoteMemory::Words words) {
    if (address == blocks_[block].start) layouts_[block] = layout_of(blocks_[block].size(), words);
    const bool is_polymorphic = (layouts_[block] & polymorphic) != 0;
    for (size_t i = 0; i < words.size(); ++i) {
        if (is_polymorphic && i != 0 && is_vtable(words[i]))
            base_classes_.push_back(address + 8 * i);
        if (!blocks_.may_point_in(words[i])) continue;
        candidates_.push_back(words[i]);
        sources_.push_back(block);
        if (candidates_.size() == batch_size) resolve_candidates();
    }
}

uint8_t PointerGraph::layout_of(uint64_t size, RemoteMemory::Words words) {
    const uint64_t first = words[0];
    uint8_t layout = 0;
    if (first != 0 && first == size - 8) layout |= size_first;
    if (first != 0 && first <= size - 8 && (size - 8) % first == 0) layout |= count_first;
    if (first < size && (first + 2) * 16 == size) layout |= thread_vector;
    if (words.size() >= 3 && words[1] + 25 == size && first <= words[1]) layout |= old_string;
    if (words.size() >= 2 && is_vtable(first)) layout |= polymorphic;
    return layout & known_layouts_;
}

// It lies in a module's constant data, and its first entries point to code.
bool PointerGraph::is_vtable(uint64_t word) {
    if (word % 8 != 0 || word < 4096 || module_at(survey_.modules, word) == nullptr) return false;
    const auto [entry, is_new] = vtables_.try_emplace(word, false);
    if (!is_new) return entry->second;
    const Area* area = survey_.area_at(word);
    if (area == nullptr || area->is_writable) return false;
    const Area* code = survey_.area_at(read_value<uint64_t>(memory_.pid(), word).value_or(0));
    return entry->second = code != nullptr && code->is_executable;
}

void PointerGraph::resolve_candidates() {
    std::array<uint32_t, batch_size> targets{};
    if ((long_lists_.size() + 3 * batch_size) >> 30 != 0)
        base::fail("its heap holds more than 2^30 pointers");
    blocks_.find_all(candidates_, targets);
    for (size_t i = 0; i < candidates_.size(); ++i) {
        if (targets[i] == BlockIndex::none || targets[i] == sources_[i]) continue;
        const uint64_t offset = candidates_[i] - blocks_[targets[i]].start;
        // A block that has been read already can be judged at once.
        const bool is_interior = !counts_as_start(targets[i], candidates_[i]);
        const uint32_t edge = add_edge(sources_[i], {targets[i], is_interior});
        if (is_interior && targets[i] > sources_[i] && offset % 8 == 0 && offset <= UINT32_MAX) {
            doubts_.push_back({sources_[i], edge, static_cast<uint32_t>(offset)});
        }
    }
    candidates_.clear();
    sources_.clear();
}

// Returns its place among the source's edges, which must all be added together.
uint32_t PointerGraph::add_edge(uint32_t source, Edge edge) {
    Node& node = nodes_[source];
    if (!node[1].exists()) {
        const uint32_t place = node[0].exists() ? 1 : 0;
        node[place] = edge;
        return place;
    }
    if (node[0].exists()) {
        const Edge start(long_lists_.size(), false);
        long_lists_.insert(long_lists_.end(), node.begin(), node.end());
        node = {Edge::of_count(2), start};
    }
    long_lists_.push_back(edge);
    node[0] = Edge::of_count(node[0].target() + 1);
    return node[0].target() - 1;
}

bool PointerGraph::counts_as_start(uint32_t block, uint64_t address) const {
    const uint64_t offset = address - blocks_[block].start;
    if (offset == 0) return true;
    const uint8_t layout = layouts_[block];
    return (offset == 8 && (layout & (size_first | count_first)) != 0) ||
           (offset == 16 && (layout & thread_vector) != 0) ||
           (offset == 24 && (layout & old_string) != 0) ||
           ((layout & polymorphic) != 0 && std::ranges::binary_search(base_classes_, address));
}

}  // namespace sonde::capture
