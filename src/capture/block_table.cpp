#include "capture/block_table.h"

#include <sys/mman.h>

#include <new>
#include <span>

namespace sonde::capture {
namespace {

constexpr size_t huge_page = 2 << 20;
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
    for (size_t i = 0; i < capacity_ && blocks.size() < count; ++i) {
        const Entry& entry = entries_[i];
        if (entry.key != 0 && (entry.key & large) != large) blocks.push_back(unpack(entry));
    }
    for (const auto& [address, size] : large_sizes_)
        blocks.push_back(unpack(entries_[slot_of(address)]));
    return blocks;
}

void BlockTable::grow() { resize(capacity_ <= roomy_capacity ? 2 * capacity_ : capacity_ / 2 * 3); }

void BlockTable::shrink() {
    if (capacity_ > roomy_capacity && size_ < capacity_ / 16)
        resize(std::max(4 * size_, roomy_capacity));
}

void BlockTable::resize(size_t capacity) {
    if (capacity >> 32 != 0) throw std::bad_alloc();
    base::Mapping memory(capacity * sizeof(Entry), PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS);
    if (!memory) throw std::bad_alloc();
    if (memory.size() >= huge_page) madvise(memory.data(), memory.size(), MADV_HUGEPAGE);
    std::swap(memory, memory_);
    entries_ = reinterpret_cast<Entry*>(memory_.data());
    capacity_ = capacity;
    limit_ = capacity <= roomy_capacity ? capacity / 4 : capacity / 10 * 7;

    // Both arrays are walked in order, so old pages go as fast as new ones are touched.
    for (size_t start = 0; start < memory.size(); start += huge_page) {
        const size_t length = std::min(huge_page, memory.size() - start);
        const auto* old = reinterpret_cast<const Entry*>(memory.data() + start);
        for (const Entry& entry : std::span(old, length / sizeof(Entry))) {
            if (entry.key != 0) entries_[slot_of(entry.address())] = entry;
        }
        madvise(memory.data() + start, length, MADV_DONTNEED);
    }
}

}  // namespace sonde::capture
