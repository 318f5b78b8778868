#pragma once

#include <cstdint>
#include <map>
#include <utility>

namespace sonde::symbols {

// Values by range of addresses. As with mmap, a new range replaces what it covers.
template <class Value>
class AddressMap {
public:
    // Both return whether anything was there.
    bool assign(uint64_t start, uint64_t end, Value value) {
        const bool was_taken = erase(start, end);
        if (start < end) by_end_.insert_or_assign(end, Range{start, std::move(value)});
        return was_taken;
    }

    bool erase(uint64_t start, uint64_t end) {
        if (start >= end) return false;
        bool was_taken = false;
        for (auto next = by_end_.upper_bound(start);
             next != by_end_.end() && next->second.start < end;) {
            was_taken = true;
            if (next->second.start < start) by_end_.insert_or_assign(start, next->second);
            if (next->first > end) {
                next->second.start = end;
                break;
            }
            next = by_end_.erase(next);
        }
        return was_taken;
    }

    bool is_empty() const { return by_end_.empty(); }

    bool overlaps(uint64_t start, uint64_t end) const {
        const auto next = by_end_.upper_bound(start);
        return next != by_end_.end() && next->second.start < end;
    }

    const Value* find(uint64_t address) const {
        const auto next = by_end_.upper_bound(address);
        return next != by_end_.end() && next->second.start <= address ? &next->second.value
                                                                      : nullptr;
    }

private:
    struct Range {
        uint64_t start = 0;
        Value value;
    };

    std::map<uint64_t, Range> by_end_;
};

}  // namespace sonde::symbols
