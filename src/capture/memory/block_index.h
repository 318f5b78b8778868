// A process's live blocks in order of address, for finding the one that a word points into.
#pragma once

#include <bitset>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "capture/heap/block_table.h"

namespace sonde::capture {

class BlockIndex {
public:
    struct Entry {
        uint64_t start : 47;
        uint64_t is_custom : 1;
        uint64_t size_high : 16;
        uint32_t size_low;
        uint32_t site;

        uint64_t size() const { return uint64_t{size_high} << 32 | size_low; }
        uint64_t end() const { return start + size(); }
    };

    static constexpr uint32_t none = UINT32_MAX;

    // `for_each_block` gives all blocks, a few at a time, in any order. It is called twice.
    using Visit = std::function<void(std::span<const Block>)>;
    explicit BlockIndex(const std::function<void(const Visit&)>& for_each_block);

    uint32_t size() const { return size_; }
    const Entry& operator[](uint32_t index) const { return entries_[index]; }

    // False for most words that point into no block.
    bool may_point_in(uint64_t word) const {
        return word - lowest_ < span_ && covered_[(word >> cover_bits) % covered_.size()];
    }

    // The block that holds an address, or `none`. Of nested blocks, the one that starts last.
    uint32_t find(uint64_t address) const { return find(address, bucket_of(address)); }

    // How many blocks start below an address.
    uint32_t count_below(uint64_t address) const {
        return count_up_to(address - 1, bucket_of(address - 1));
    }

    // As `find` for many, which lets their cache misses overlap.
    void find_all(std::span<const uint64_t> addresses, std::span<uint32_t> found) const;

private:
    static constexpr unsigned zone_bits = 26;
    static constexpr unsigned cover_bits = 18;

    size_t bucket_of(uint64_t address) const;
    uint32_t find(uint64_t address, size_t bucket) const;
    uint32_t count_up_to(uint64_t address, size_t bucket) const;
    void sort_blocks(const std::function<void(const Visit&)>& for_each_block);
    void make_buckets();

    // The address space is sparse, so buckets divide only the zones in which blocks start.
    std::vector<uint64_t> zones_;
    unsigned bucket_bits_ = 0;            // Of address.
    LargeArray<uint32_t> bucket_starts_;  // Into `entries_`, and then its size twice.
    LargeArray<Entry> entries_;           // And then a few that start beyond every address.
    uint32_t size_ = 0;
    uint64_t lowest_ = 0;
    uint64_t span_ = 0;
    std::bitset<1 << 17> covered_;
};

}  // namespace sonde::capture
