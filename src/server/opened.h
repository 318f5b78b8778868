// What the viewer was asked to show.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/filter.h"
#include "formats/listings.h"
#include "profile/profile.h"

namespace sonde::server {

struct Query {
    std::string metric;  // Empty for the default.
    // Only the fields that the command line has words for are used.
    analysis::Filter filter;
};

// Files that were summed. Names are demangled, no stacks are estimated and no filter is applied.
struct Summed {
    std::vector<std::string> files;
    profile::Profile profile;
    analysis::Suppressions suppressions;
};

struct Opened {
    Summed shown;
    std::optional<Summed> baseline;
    Query start;
    formats::ListingPlaces places;
    // The command line's options that change figures but are no part of a query, as words.
    std::vector<std::string> options;
};

}  // namespace sonde::server
