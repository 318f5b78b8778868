#pragma once

#include <absl/container/flat_hash_set.h>

#include <deque>
#include <string>
#include <string_view>

namespace sonde::symbols {

// Keeps one copy of each string, so that a name outlives a change to the file that it came from.
class StringPool {
public:
    std::string_view keep(std::string_view text) {
        if (const auto found = views_.find(text); found != views_.end()) return *found;
        return *views_.insert(strings_.emplace_back(text)).first;
    }

private:
    std::deque<std::string> strings_;
    absl::flat_hash_set<std::string_view> views_;
};

}  // namespace sonde::symbols
