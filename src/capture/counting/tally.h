#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace sonde::capture {

// Sums wrap round, so that no value from a target makes them undefined.
inline int64_t wrapping_sum(int64_t left, int64_t right) {
    return static_cast<int64_t>(static_cast<uint64_t>(left) + static_cast<uint64_t>(right));
}

inline int64_t wrapping_difference(int64_t left, int64_t right) {
    return static_cast<int64_t>(static_cast<uint64_t>(left) - static_cast<uint64_t>(right));
}

inline void add_to(int64_t* sums, std::span<const int64_t> values) {
    for (size_t i = 0; i < values.size(); ++i) sums[i] = wrapping_sum(sums[i], values[i]);
}

// A row of sums for each id that has had any.
template <class Id>
class Tally {
public:
    struct Row {
        Id id;
        uint32_t number;
    };

    explicit Tally(size_t width) : width_(width) {}

    // It lasts until the next call.
    int64_t* sums_of(Id id) {
        const auto [entry, is_new] = numbers_.try_emplace(id, numbers_.size());
        if (is_new) sums_.resize(sums_.size() + width_);
        return &sums_[entry->second * width_];
    }

    // In the order of their ids, in which they compress best.
    std::vector<Row> rows() const {
        std::vector<Row> rows;
        rows.reserve(numbers_.size());
        for (const auto& [id, number] : numbers_) rows.push_back({id, number});
        std::ranges::sort(rows, {}, &Row::id);
        return rows;
    }
    int64_t at(Row row, size_t column) const { return sums_[row.number * width_ + column]; }

    void clear() {
        numbers_.erase(numbers_.begin(), numbers_.end());  // This keeps its memory.
        sums_.clear();
    }

private:
    size_t width_;
    absl::flat_hash_map<Id, uint32_t> numbers_;
    std::vector<int64_t> sums_;
};

}  // namespace sonde::capture
