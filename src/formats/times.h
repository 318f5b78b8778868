// Moves a profile's measurements in time, or sums them over it.
#pragma once

#include <cstddef>

#include "profile/profile.h"

namespace sonde::formats {

// Makes it begin at `start`, as a run of its own. The kernel's counts for a later part of a rotated
// run then leave out the earlier parts.
void restart_at(profile::Profile& profile, profile::Time start);

// Leaves a row for each thread and stack, and for each site on either side of its process's peak.
// Totals, peaks, lifetimes and the latest leak scans stay exact. Marks go.
void sum_over_time(profile::Profile& profile);

// Tells when a growing profile is worth summing again, so that each row is summed a few times only.
class RowBudget {
public:
    bool is_spent(const profile::Profile& profile) const { return rows_of(profile) > most_; }
    void renew(const profile::Profile& profile) { most_ = 2 * rows_of(profile); }

private:
    static size_t rows_of(const profile::Profile& profile);

    size_t most_ = 0;
};

}  // namespace sonde::formats
