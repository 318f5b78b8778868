// Which blocks point to which. The heap is read once, in order of address, and only its pointers
// are kept: following them through the target's memory would take a system call for each block, and
// a copy of the heap would double it.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <bit>
#include <deque>
#include <span>
#include <vector>

#include "capture/memory/block_index.h"
#include "capture/memory/survey.h"

namespace sonde::capture {

class PointerGraph {
public:
    class Edge {
    public:
        Edge() = default;  // None.
        Edge(uint32_t target, bool is_interior) : bits_(target << 2 | (is_interior ? 3 : 1)) {}

        uint32_t target() const { return bits_ >> 2; }
        bool is_interior() const { return (bits_ & 2) != 0; }
        static Edge of_count(uint32_t count) { return std::bit_cast<Edge>(count << 2); }
        bool exists() const { return (bits_ & 1) != 0; }

    private:
        uint32_t bits_ = 0;
    };

    // Layouts in which the pointer that a program keeps is not the block's start.
    enum Layout : uint8_t {
        old_string = 1,      // libstdc++'s string from before C++11: length, capacity, references.
        size_first = 2,      // A word that gives the size, then the data.
        count_first = 4,     // The same with the count of new[].
        polymorphic = 8,     // An object with a vtable, which may have more bases.
        thread_vector = 16,  // glibc's table of a thread's TLS blocks.
        all_layouts = 31,
    };

    PointerGraph(const BlockIndex& blocks, RemoteMemory& memory, const Survey& survey,
                 uint8_t known_layouts = all_layouts);

    std::span<const Edge> edges_from(uint32_t block) const {
        const Node& node = nodes_[block];
        if (node[0].exists()) return std::span(node).first(node[1].exists() ? 2 : 1);
        if (!node[1].exists()) return {};
        return std::span(long_lists_).subspan(node[1].target(), node[0].target());
    }

    void prefetch_edges(uint32_t block) const { prefetch(nodes_[block]); }

    // Whether an address within a block is as good as a pointer to its start.
    bool counts_as_start(uint32_t block, uint64_t address) const;

    // A block from malloc that a custom allocator carves up. It is never lost, and holds only what
    // the words between its blocks point to.
    bool is_pool(uint32_t block) const;

private:
    // Up to two edges in place, so that a step along a list costs one cache miss. For more, the
    // first does not exist, and their targets give a count and a place in `long_lists_`.
    using Node = std::array<Edge, 2>;

    void read_pool(uint32_t pool);
    void read_small_blocks(uint32_t first, uint32_t last);
    void read_words(uint32_t block, uint64_t address, RemoteMemory::Words words);
    uint8_t layout_of(uint64_t size, RemoteMemory::Words words);
    bool is_vtable(uint64_t word);
    void resolve_candidates();
    uint32_t add_edge(uint32_t source, Edge edge);

    const BlockIndex& blocks_;
    RemoteMemory& memory_;
    const Survey& survey_;
    uint8_t known_layouts_;
    LargeArray<Node> nodes_;
    std::vector<Edge> long_lists_;
    LargeArray<uint8_t> layouts_;
    std::vector<uint64_t>
        base_classes_;  // Addresses of later vtable pointers in objects, in order.
    // An interior edge to a block that has not been read yet.
    struct Doubt {
        uint32_t source;
        uint32_t edge;
        uint32_t offset;
    };
    std::deque<Doubt> doubts_;
    absl::flat_hash_map<uint64_t, bool> vtables_;
    std::vector<uint64_t> candidates_;
    std::vector<uint32_t> sources_;
};

}  // namespace sonde::capture
