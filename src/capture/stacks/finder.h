// Finds the place of `--at` in each module that turns up.
#pragma once

#include <absl/container/node_hash_map.h>

#include <set>

#include "capture/stacks/describer.h"

namespace sonde::capture::stacks {

class Finder {
public:
    // `place` is FUNCTION or FILE:LINE.
    Finder(const std::string& place, Describer& describer);

    // Link-time addresses. The module must have a file.
    const std::vector<uint64_t>& addresses_in(const Module& module);

    bool has_found() const { return has_found_; }

    // Why it has not, as sentences, with the nearest matches.
    std::string explain_absence();

private:
    std::string suggest(std::string_view word);

    std::string name_;  // Of the function or file.
    uint32_t line_ = 0;
    Describer& describer_;
    absl::node_hash_map<const Module*, std::vector<uint64_t>> addresses_;
    bool has_found_ = false;
    bool has_file_ = false;
    std::set<uint32_t> nearest_lines_;
};

}  // namespace sonde::capture::stacks
