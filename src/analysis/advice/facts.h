// The figures that several rules share, each computed once.
#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "analysis/advice/activities.h"
#include "analysis/advice/advice.h"
#include "analysis/arithmetic.h"

namespace sonde::analysis::advice {

// The least share of the time that is worth a change to a line or two.
inline constexpr double least_share = 0.05;
// What a malloc and its free take in glibc, for runs without CPU samples.
inline constexpr double allocation_ns = 30;

enum class Language : uint8_t { c, cpp, rust };

class Facts {
public:
    Facts(const Selection& selected, const Origins& traced);

    const Selection& selection;
    const Origins& origins;
    const profile::Profile& profile;
    const Activities activities;

    // CPU time, or what stands for it in another tool's file. Empty where there is `lack_of_time`.
    Costs time_costs;
    Spread time;
    std::optional<Lack> lack_of_time;
    // Blocks, with the allocating stacks' traits. Empty where there is `lack_of_heap`.
    Spread allocations;
    std::optional<Lack> lack_of_heap;
    std::optional<Spread> waits;
    // The kernel's counts, if they are of just what is selected.
    std::optional<profile::Usage> usage;

    Tally time_in(const Query& query) const { return activities.tally(time, query); }
    int64_t time_sum(const Query& query) const { return activities.sum(time, query); }
    // Whether a time is at least that share of all, and rests on enough samples.
    bool matters(int64_t value, double least = least_share) const;
    // The share of the run that so many nanoseconds of work would be. 0 if it is too short to tell.
    double share_of_run(double nanoseconds) const;

    // A finding, yet without words, whose cost is in `time`.
    Finding costing_time(Tally tally) const;
    // The same for a cost in allocations, each of which takes about so many nanoseconds.
    Finding costing_allocations(Tally tally, double nanoseconds) const;
    // "23% of the CPU time".
    std::string describe_time(int64_t value) const;
    // That of the first place.
    Language language_of(const Finding& finding) const;

private:
    void find_time();

    double observations_ = 0;
};

// That fraction of a cost.
inline int64_t part_of(int64_t value, double fraction) {
    constexpr double largest = 9e18;
    return static_cast<int64_t>(
        std::clamp(static_cast<double>(value) * fraction, -largest, largest));
}

OriginCost part_of(OriginCost place, double fraction);

// The subject of a sentence about a finding's first place.
inline const char* first_place(const Finding& finding) {
    return finding.places.size() == 1 ? "This line" : "The costliest line";
}

// "23%".
std::string percent(double fraction);

}  // namespace sonde::analysis::advice
