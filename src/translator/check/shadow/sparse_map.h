// A value for each piece of the address space, for code that is not hot. Any thread may use it.
#pragma once

#include <algorithm>

#include "translator/check/shadow/layout.h"
#include "translator/support/lock.h"
#include "translator/support/memory.h"

namespace sonde::translator {

// A page whose pieces all have one value takes no memory. `Value` has at most 32 bits.
template <class Value, unsigned piece_bits, unsigned page_bits>
class SparseMap {
public:
    void start() { pages_ = static_cast<uint64_t*>(reserve(8 * (addresses_end >> page_bits))); }

    Value get(uint64_t address) const {
        const uint64_t page = address < addresses_end ? pages_[address >> page_bits] : 0;
        return has_values(page) ? values_of(page)[index_of(address)] : static_cast<Value>(page);
    }

    Value& at(uint64_t address) {
        uint64_t& page = pages_[address >> page_bits];
        if (!has_values(page)) spell_out(page);
        return values_of(page)[index_of(address)];
    }

    // Every piece that the range touches.
    void fill(uint64_t start, uint64_t end, Value value) {
        while (start < end) {
            const uint64_t stop = std::min(end, round_down(start, page_size) + page_size);
            uint64_t& page = pages_[start >> page_bits];
            if (!has_values(page) && stop - start == page_size) {
                if (page != value) page = value;
            } else if (page != value) {
                Value* first = &at(start);
                std::fill_n(first, index_of(stop - 1) - index_of(start) + 1, value);
            }
            start = stop;
        }
    }

    Lock lock;

private:
    static constexpr uint64_t page_size = uint64_t{1} << page_bits;
    static constexpr size_t values_per_page = page_size >> piece_bits;

    static bool has_values(uint64_t page) { return page > UINT32_MAX; }
    static Value* values_of(uint64_t page) { return reinterpret_cast<Value*>(page); }
    static size_t index_of(uint64_t address) { return address % page_size >> piece_bits; }

    void spell_out(uint64_t& page) {
        const Locked locked(lock);
        if (has_values(page)) return;
        auto* values = static_cast<Value*>(pool_.allocate(values_per_page * sizeof(Value)));
        if (page != 0) std::fill_n(values, values_per_page, static_cast<Value>(page));
        __atomic_store_n(&page, address_of(values), __ATOMIC_RELEASE);
    }

    uint64_t* pages_ = nullptr;
    Pool pool_;
};

}  // namespace sonde::translator
