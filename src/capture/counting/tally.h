#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "base/table.h"

namespace sonde::capture {

// No thread counts so much between two collections, in events or in nanoseconds: it is 13 days.
inline constexpr uint64_t impossible_rise = uint64_t{1} << 50;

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

inline bool is_zero(std::span<const int64_t> values) {
    return std::ranges::all_of(values, [](int64_t value) { return value == 0; });
}

// A row of sums for each id. Ids are dense, but a thread may use few, so rows come in pages.
template <class Id>
class Tally {
public:
    struct Row {
        Id id;
        const int64_t* sums;
    };

    explicit Tally(size_t width) : width_(width) {}

    int64_t* sums_of(Id id) {
        const size_t number = base::index(id) / page_rows;
        if (number >= pages_.size()) pages_.resize(number + 1);
        if (pages_[number].empty()) pages_[number].resize(page_rows * width_);
        return &pages_[number][base::index(id) % page_rows * width_];
    }

    // Those that are not all 0, in the order of their ids. They last until `clear`.
    std::vector<Row> rows() const {
        std::vector<Row> rows;
        for (size_t number = 0; number < pages_.size(); ++number) {
            for (size_t i = 0; i < page_rows && !pages_[number].empty(); ++i) {
                const int64_t* sums = &pages_[number][i * width_];
                if (is_zero({sums, width_})) continue;
                rows.push_back({static_cast<Id>(number * page_rows + i), sums});
            }
        }
        return rows;
    }

    void clear() { pages_.clear(); }

private:
    static constexpr size_t page_rows = 128;

    size_t width_;
    std::vector<std::vector<int64_t>> pages_;
};

}  // namespace sonde::capture
