#pragma once

#include <algorithm>

#include "profile/checks.h"

namespace sonde::profile {

// Adds to the suppression's entry, if the list has one.
inline void add_use(std::vector<SuppressionUse>& uses, const SuppressionUse& use) {
    const auto same = std::ranges::find_if(uses, [&](const SuppressionUse& each) {
        return each.line == use.line && each.name == use.name && each.file == use.file;
    });
    if (same == uses.end()) return uses.push_back(use);
    same->count += use.count;
    same->bytes += use.bytes;
    same->blocks += use.blocks;
}

}  // namespace sonde::profile
