#include "symbols/range_map.h"

#include <algorithm>
#include <queue>

namespace sonde::symbols {

RangeMap::RangeMap(std::vector<Entry> entries) {
    std::ranges::sort(entries, {}, [](const Entry& entry) { return entry.range.start; });
    std::priority_queue<std::pair<uint32_t, uint64_t>> open;  // Value and end.
    for (auto next = entries.begin(); next != entries.end() || !open.empty();) {
        // The winner can change only where a range starts or the winner ends.
        uint64_t at = open.empty() ? UINT64_MAX : open.top().second;
        if (next != entries.end()) at = std::min(at, next->range.start);
        for (; next != entries.end() && next->range.start == at; ++next) {
            open.emplace(next->value, next->range.end);
        }
        while (!open.empty() && open.top().second <= at) open.pop();
        const uint32_t value = open.empty() ? gap : open.top().first;
        if (values_.empty() || values_.back() != value) {
            starts_.push_back(at);
            values_.push_back(value);
        }
    }
}

std::optional<uint32_t> RangeMap::find(uint64_t address) const {
    const size_t after = std::ranges::upper_bound(starts_, address) - starts_.begin();
    if (after == 0 || values_[after - 1] == gap) return std::nullopt;
    return values_[after - 1];
}

uint64_t RangeMap::same_until(uint64_t address) const {
    const auto next = std::ranges::upper_bound(starts_, address);
    return next != starts_.end() ? *next : UINT64_MAX;
}

std::vector<RangeMap::Entry> RangeMap::entries() const {
    std::vector<Entry> entries;
    for (size_t i = 0; i + 1 < starts_.size(); ++i) {
        if (values_[i] != gap) entries.push_back({{starts_[i], starts_[i + 1]}, values_[i]});
    }
    return entries;
}

}  // namespace sonde::symbols
