// The strongly connected components of a call graph.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/arc_costs.h"

namespace sonde::analysis {

// The numbers from 0 up to `count`, grouped by a key that is below `keys`.
class Buckets {
public:
    template <class KeyOf>
    Buckets(size_t keys, size_t count, KeyOf key_of) : starts_(keys + 2), items_(count) {
        for (uint32_t i = 0; i < count; ++i) ++starts_[key_of(i) + 2];
        for (size_t key = 2; key < starts_.size(); ++key) starts_[key] += starts_[key - 1];
        for (uint32_t i = 0; i < count; ++i) items_[starts_[key_of(i) + 1]++] = i;
    }

    std::span<const uint32_t> operator[](uint32_t key) const {
        return std::span(items_).subspan(starts_[key], starts_[key + 1] - starts_[key]);
    }

private:
    std::vector<uint32_t> starts_;
    std::vector<uint32_t> items_;
};

// A cycle is one component, and so is each function outside any. Callees have lower numbers.
struct Components {
    base::Table<profile::FunctionId, uint32_t> of;
    std::vector<uint32_t> sizes;

    bool is_inside(const ArcCost& arc) const { return of[arc.caller] == of[arc.callee]; }
    bool is_in_cycle(profile::FunctionId function) const { return sizes[of[function]] > 1; }
};

Components find_components(size_t functions, std::span<const ArcCost> arcs);

}  // namespace sonde::analysis
