#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace sonde::server {

// The few values that were asked for last.
template <class Key, class Value>
class Recent {
public:
    explicit Recent(size_t most) : most_(most) {}

    // `make` gives a shared pointer to the value, if it is not here. It may throw.
    std::shared_ptr<Value> get(const Key& key, auto make) {
        const auto found = std::ranges::find(rows_, key, &Row::first);
        if (found != rows_.end()) {
            std::rotate(found, found + 1, rows_.end());
        } else {
            rows_.emplace_back(key, make());
            if (rows_.size() > most_) rows_.erase(rows_.begin());
        }
        return rows_.back().second;
    }

private:
    using Row = std::pair<Key, std::shared_ptr<Value>>;

    size_t most_;
    std::vector<Row> rows_;  // The latest is last.
};

}  // namespace sonde::server
