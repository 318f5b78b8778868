#include "capture/block_table.h"

#include <sys/mman.h>

#include <new>
#include <span>

namespace sonde::capture {
namespace {

constexpr size_t huge_page = 2 << 20;

}  // namespace

uint64_t BlockTable::large_size(uint64_t address) const { return large_sizes_.at(address); }

void BlockTable::set_large_size(uint64_t address, uint64_t size) {
    if (size != 0) {
        large_sizes_[address] = size;
    } else {
        large_sizes_.erase(address);
    }
}

void BlockTable::shrink() {
    unsigned bits = 64 - shift_;
    while (bits > 17 && size_ < (size_t{1} << bits) / 16) --bits;
    if (bits != 64 - shift_) resize(bits);
}

void BlockTable::resize(unsigned bits) {
    const size_t capacity = size_t{1} << bits;
    base::Mapping memory(capacity * sizeof(Entry), PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS);
    if (!memory) throw std::bad_alloc();
    if (memory.size() >= huge_page) madvise(memory.data(), memory.size(), MADV_HUGEPAGE);
    std::swap(memory, memory_);
    entries_ = reinterpret_cast<Entry*>(memory_.data());
    mask_ = capacity - 1;
    shift_ = 64 - bits;
    // Short runs matter more than memory while the table is small.
    limit_ = memory_.size() <= huge_page ? capacity / 4 : capacity / 8 * 5;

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
