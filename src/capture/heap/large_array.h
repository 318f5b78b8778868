#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <new>
#include <span>

#include "base/mapping.h"

namespace sonde::capture {

// A fixed number of zeroed elements, for random access: in huge pages if it is large, and resident
// only where it has been used.
template <class Element>
class LargeArray : public std::span<Element> {
public:
    static constexpr size_t huge_page = 2 << 20;

    LargeArray() = default;
    explicit LargeArray(size_t count)
        : memory_(std::max<size_t>(count * sizeof(Element), 1), PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS) {
        if (!memory_) throw std::bad_alloc();
        if (memory_.size() >= huge_page) madvise(memory_.data(), memory_.size(), MADV_HUGEPAGE);
        std::span<Element>::operator=({reinterpret_cast<Element*>(memory_.data()), count});
    }

private:
    base::Mapping memory_;
};

// Not the builtin: GCC takes a loop of those for one without effect, and deletes it.
void prefetch(const auto& object) { asm volatile("prefetcht0 %0" : : "m"(object)); }

}  // namespace sonde::capture
