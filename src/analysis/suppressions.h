// Leaks that the user knows of, named as LeakSanitizer names them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace sonde::analysis {

// A pattern matches any part of a text. '*' stands for anything, a leading '^' for the text's start
// and '$' for its end. Nothing matches an empty text.
bool matches_suppression(std::string_view pattern, std::string_view text);

class Suppressions {
public:
    static constexpr uint32_t none = UINT32_MAX;

    Suppressions() = default;
    // A pattern suppresses a site if it matches a function, source file or module on its stack.
    Suppressions(const profile::Profile& profile, std::vector<std::string> patterns);

    const std::vector<std::string>& patterns() const { return patterns_; }
    // The index of the first pattern that suppresses a site, or `none`.
    uint32_t pattern_of(profile::SiteId site) const {
        return sites_.has(site) ? sites_[site] : none;
    }

private:
    std::vector<std::string> patterns_;
    base::Table<profile::SiteId, uint32_t> sites_;
};

}  // namespace sonde::analysis
