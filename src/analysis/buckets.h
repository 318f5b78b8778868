// The numbers from 0 up to `count`, grouped by a key that is below `keys`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace sonde::analysis {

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

}  // namespace sonde::analysis
