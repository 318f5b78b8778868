#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace sonde::symbols {

struct AddressRange {
    uint64_t start = 0;
    uint64_t end = 0;

    bool contains(uint64_t address) const { return address >= start && address < end; }
};

// Finds the value for an address by binary search. Where ranges overlap, the highest value wins.
class RangeMap {
public:
    struct Entry {
        AddressRange range;
        uint32_t value;
    };

    RangeMap() = default;
    explicit RangeMap(std::vector<Entry> entries);

    std::optional<uint32_t> find(uint64_t address) const;
    // The first address after this one at which `find` can give another answer.
    uint64_t same_until(uint64_t address) const;

    // What is left of the entries, in order and without overlap.
    std::vector<Entry> entries() const;

private:
    static constexpr uint32_t gap = UINT32_MAX;

    // Each value lasts until the next start.
    std::vector<uint64_t> starts_;
    std::vector<uint32_t> values_;
};

}  // namespace sonde::symbols
