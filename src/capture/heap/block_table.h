// The live blocks of one process, by address: open addressing, 16 bytes an entry, and at least 45%
// full once it is large. A general hash map would hold its old and new arrays at once while it
// grows, which is half as much again at the moment when memory is scarcest.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "capture/heap/large_array.h"

namespace sonde::capture {

struct Block {
    uint64_t address = 0;  // Never 0, and below 2^48.
    uint64_t size = 0;
    uint32_t site = 0;
    uint32_t birth = 0;  // In milliseconds, modulo 2^32.

    bool operator==(const Block&) const = default;
};

class BlockTable {
public:
    BlockTable() { resize(least_capacity); }

    size_t size() const { return size_; }
    size_t bytes() const { return entries_.size_bytes(); }

    void prefetch(uint64_t address) const { capture::prefetch(entries_[home(address)]); }

    // Returns the block that was at the same address, if any.
    [[gnu::always_inline]] std::optional<Block> insert(const Block& block) {
        if (size_ == limit_) [[unlikely]] {
            grow();
        }
        Entry& entry = entries_[slot_of(block.address)];
        std::optional<Block> replaced;
        if (entry.key != 0) [[unlikely]] {
            replaced = release(entry);
        }
        if (block.size >= large) [[unlikely]] {
            set_large_size(block.address, block.size);
        }
        entry = {block.address << 16 | std::min(block.size, large), block.site, block.birth};
        ++size_;
        return replaced;
    }

    [[gnu::always_inline]] std::optional<Block> remove(uint64_t address) {
        size_t hole = slot_of(address);
        if (entries_[hole].key == 0) return std::nullopt;
        const Block block = release(entries_[hole]);
        // Pull back each later entry of the run that may sit in the hole, to leave no tombstone.
        for (size_t next = after(hole); entries_[next].key != 0; next = after(next)) {
            if (distance(home(entries_[next].address()), next) >= distance(hole, next)) {
                entries_[hole] = entries_[next];
                hole = next;
            }
        }
        entries_[hole].key = 0;
        return block;
    }

    // Gives memory back after most blocks have gone.
    void shrink();

    template <class Visit>
    void for_each(Visit visit) const {
        // Half the entries are empty, at random: a branch on each would cost more than the rest.
        std::array<Entry, 256> full;
        for (size_t start = 0; start < entries_.size(); start += full.size()) {
            size_t count = 0;
            for (const Entry& entry :
                 entries_.subspan(start, std::min(full.size(), entries_.size() - start))) {
                full[count] = entry;
                count += entry.key != 0 ? 1 : 0;
            }
            for (size_t i = 0; i < count; ++i) visit(unpack(full[i]));
        }
    }

    // Every large block, and up to `count` small ones, which are as good as random.
    std::vector<Block> some(size_t count) const;

    static constexpr uint64_t large = 0xffff;  // Sizes from here up are in `large_sizes_`.

private:
    static constexpr size_t least_capacity = 1024;

    struct Entry {
        uint64_t key;  // The address, then 16 bits of size. 0 if the entry is empty.
        uint32_t site;
        uint32_t birth;

        uint64_t address() const { return key >> 16; }
    };

    // The top bits of the hash, so that entries keep their order from one size to the next.
    size_t home(uint64_t address) const {
        address *= 0x9e3779b97f4a7c15;
        return ((address ^ address >> 32) * 0xd6e8feb86659fd93 >> 32) * entries_.size() >> 32;
    }

    size_t after(size_t slot) const { return slot + 1 != entries_.size() ? slot + 1 : 0; }
    size_t distance(size_t from, size_t to) const {
        return to >= from ? to - from : to + entries_.size() - from;
    }

    // Where the address is, or the empty entry where it would go.
    size_t slot_of(uint64_t address) const {
        size_t slot = home(address);
        while (entries_[slot].key != 0 && entries_[slot].address() != address) {
            slot = after(slot);
        }
        return slot;
    }

    [[gnu::always_inline]] Block unpack(const Entry& entry) const {
        const uint64_t size = entry.key & large;
        return {entry.address(), size != large ? size : large_size(entry.address()), entry.site,
                entry.birth};
    }

    [[gnu::always_inline]] Block release(const Entry& entry) {
        const Block block = unpack(entry);
        if (block.size >= large) [[unlikely]] {
            set_large_size(block.address, 0);
        }
        --size_;
        return block;
    }

    uint64_t large_size(uint64_t address) const;
    void set_large_size(uint64_t address, uint64_t size);  // 0 forgets it.
    void grow();
    void resize(size_t capacity);

    LargeArray<Entry> entries_;
    size_t size_ = 0;
    size_t limit_ = 0;
    absl::flat_hash_map<uint64_t, uint64_t> large_sizes_;
};

}  // namespace sonde::capture
