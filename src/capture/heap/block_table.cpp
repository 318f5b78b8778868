#include "capture/heap/block_table.h"

#include <sys/mman.h>

#include <new>
#include <span>

namespace sonde::capture {
namespace {

// Up to this size, short runs matter more than memory.
constexpr size_t roomy_capacity = size_t{1} << 18;

}  // namespace

uint64_t BlockTable::large_size(uint64_t address) const { return large_sizes_.at(address); }

void BlockTable::set_large_size(uint64_t address, uint64_t size) {
    if (size != 0) {
        large_sizes_[address] = size;
    } else {
        large_sizes_.erase(address);
    }
}

std::vector<Block> BlockTable::some(size_t count) const {
    std::vector<Block> blocks;
    for (size_t i = 0; i < entries_.size() && blocks.size() < count; ++i) {
        const Entry& entry = entries_[i];
        if (entry.key != 0 && (entry.key & large) != large) blocks.push_back(unpack(entry));
    }
    for (const auto& [address, size] : large_sizes_)
        blocks.push_back(unpack(entries_[slot_of(address)]));
    return blocks;
}

void BlockTable::grow() {
    resize(entries_.size() <= roomy_capacity ? 2 * entries_.size() : entries_.size() / 2 * 3);
}

void BlockTable::shrink() {
    if (entries_.size() > roomy_capacity && size_ < entries_.size() / 16)
        resize(std::max(4 * size_, roomy_capacity));
}

void BlockTable::resize(size_t capacity) {
    if (capacity >> 32 != 0) throw std::bad_alloc();
    const LargeArray<Entry> old = std::exchange(entries_, LargeArray<Entry>(capacity));
    limit_ = capacity <= roomy_capacity ? capacity / 4 : capacity / 10 * 7;

    // Both arrays are walked in order, so old pages go as fast as new ones are touched.
    constexpr size_t step = LargeArray<Entry>::huge_page / sizeof(Entry);
    for (size_t start = 0; start < old.size(); start += step) {
        const std::span<Entry> part = old.subspan(start, std::min(step, old.size() - start));
        for (const Entry& entry : part) {
            if (entry.key != 0) entries_[slot_of(entry.address())] = entry;
        }
        madvise(part.data(), part.size_bytes(), MADV_DONTNEED);
    }
}

}  // namespace sonde::capture
