#include "analysis/sources.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <tuple>

#include "analysis/arithmetic.h"
#include "analysis/stack_lines.h"

namespace sonde::analysis {
namespace {

using profile::StackId;

// A backtrace as indices from `first_equal_lines`, so that equal ones compare equal.
struct Path {
    std::vector<uint32_t> lines;
    bool goes_on = false;

    bool operator==(const Path&) const = default;

    template <class Hash>
    friend Hash AbslHashValue(Hash hash, const Path& path) {
        return Hash::combine(std::move(hash), path.lines, path.goes_on);
    }
};

Path path_of(const Origins& origins, const std::vector<uint32_t>& places, StackId stack,
             const Listing& listing) {
    const profile::Profile& profile = origins.profile();
    Path path;
    StackLines walk(profile, stack);
    if (!listing.depth) {
        for (; !walk.is_done(); walk.step()) path.lines.push_back(places[walk.index()]);
        return path;
    }
    walk = origins.position_of(stack);
    while (walk.step_within_program()) {
        path.goes_on = path.lines.size() == *listing.depth;
        if (path.goes_on) break;
        path.lines.push_back(places[walk.index()]);
    }
    return path;
}

}  // namespace

Sources::Sources(const Origins& origins, const Costs& costs, const Listing& listing)
    : origins_(&origins),
      measure_(costs.measure),
      row_of_line_(origins.profile().lines.size(), none) {
    for (const OriginCost& origin : top_origins(origins, costs, SIZE_MAX)) {
        if (origin.value <= 0) break;
        if (top_.size() >= listing.most_sources ||
            (listing.threshold > 0 && share(origin.value, measure_.total) < listing.threshold)) {
            ++others_.count;
            add(others_.value, origin.value);
            continue;
        }
        row_of_line_[origin.line] = static_cast<uint32_t>(top_.size());
        top_.push_back({origin});
    }
    if (listing.most_stacks > 0) find_stacks(costs, listing);
}

uint32_t Sources::row_of(StackId stack) const {
    const uint32_t line = (*origins_)[stack].line;
    return line == none ? none : row_of_line_[line];
}

uint32_t Sources::row_of(profile::SiteId site) const {
    return row_of(origins_->profile().heap_sites[site].stack);
}

std::vector<int64_t> Sources::parts_of(const Costs& costs) const {
    std::vector<int64_t> parts(top_.size());
    for (const Charge& charge : costs.charges) {
        if (const uint32_t row = row_of(charge.stack); row != none) add(parts[row], charge.value);
    }
    return parts;
}

void Sources::find_stacks(const Costs& costs, const Listing& listing) {
    const profile::Profile& profile = origins_->profile();
    absl::flat_hash_map<StackId, int64_t> by_stack;
    for (const Charge& charge : costs.charges) {
        if (row_of(charge.stack) != none) add(by_stack[charge.stack], charge.value);
    }
    const std::vector<uint32_t> places = first_equal_lines(profile);
    std::vector<absl::flat_hash_map<Path, int64_t>> paths(top_.size());
    for (const auto& [stack, value] : by_stack) {
        add(paths[row_of(stack)][path_of(*origins_, places, stack, listing)], value);
    }
    for (size_t row = 0; row < top_.size(); ++row) {
        std::vector<std::pair<const Path*, int64_t>> ranked;
        for (const auto& [path, value] : paths[row]) {
            if (value != 0) ranked.emplace_back(&path, value);
        }
        const auto shown = static_cast<ptrdiff_t>(std::min(listing.most_stacks, ranked.size()));
        std::ranges::partial_sort(ranked, ranked.begin() + shown, [](auto& a, auto& b) {
            return std::tie(b.second, a.first->lines, a.first->goes_on) <
                   std::tie(a.second, b.first->lines, b.first->goes_on);
        });
        Source& source = top_[row];
        for (const auto& [path, value] : ranked) {
            if (source.stacks.size() >= listing.most_stacks || value < 0) {
                ++source.other_stacks.count;
                add(source.other_stacks.value, value);
                continue;
            }
            Backtrace& stack = source.stacks.emplace_back(Backtrace{{}, path->goes_on, value});
            for (const uint32_t line : path->lines) stack.lines.push_back(profile.lines[line]);
        }
    }
}

}  // namespace sonde::analysis
