// Which blocks point to which. The heap is read once, in order of address, and only its pointers
// are kept: following them through the target's memory would take a system call for each block, and
// a copy of the heap would double it.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <vector>

#include "capture/memory/block_index.h"
#include "capture/memory/survey.h"

namespace sonde::capture {

class PointerGraph {
public:
    class Edge {
    public:
        Edge(uint32_t target, bool is_interior) : bits_(target << 1 | (is_interior ? 1 : 0)) {}
        uint32_t target() const { return bits_ >> 1; }
        bool is_interior() const { return (bits_ & 1) != 0; }

    private:
        uint32_t bits_;
    };

    PointerGraph(const BlockIndex& blocks, RemoteMemory& memory, const Survey& survey);

    std::span<const Edge> edges_from(uint32_t block) const {
        return std::span(edges_).subspan(first_edges_[block],
                                         first_edges_[block + 1] - first_edges_[block]);
    }

    // Whether an address within a block is as good as a pointer to its start.
    bool counts_as_start(uint32_t block, uint64_t address) const;

    // A block from malloc that a custom allocator carves up. It is never lost, and holds nothing.
    bool is_pool(uint32_t block) const;

private:
    // Layouts in which the pointer that a program keeps is not the block's start.
    enum Layout : uint8_t {
        length_first = 1,   // A word that gives the size or the count of new[], then the data.
        thread_vector = 2,  // glibc's table of a thread's TLS blocks.
        old_string = 4,     // libstdc++'s string from before C++11: length, capacity, references.
        polymorphic = 8,    // An object with a vtable, which may have more bases.
    };

    void read_small_blocks(uint32_t first, uint32_t last);
    void read_words(uint32_t block, uint64_t address, RemoteMemory::Words words);
    uint8_t layout_of(uint64_t size, RemoteMemory::Words words);
    bool is_vtable(uint64_t word);
    void resolve_candidates();

    const BlockIndex& blocks_;
    RemoteMemory& memory_;
    const Survey& survey_;
    std::vector<uint32_t> first_edges_;
    std::vector<Edge> edges_;
    std::vector<uint8_t> layouts_;
    std::vector<uint64_t>
        base_classes_;  // Addresses of later vtable pointers in objects, in order.
    // Interior edges, to be judged when all layouts are known: the edge's index, and its offset.
    std::vector<std::pair<uint32_t, uint32_t>> doubts_;
    absl::flat_hash_map<uint64_t, bool> vtables_;
    std::vector<uint64_t> candidates_;
    std::vector<uint32_t> sources_;
};

}  // namespace sonde::capture
