// Each collection of counts has a row for all that ran since the last, so a long recording has the
// same rows over and over. Summing those of neighbouring collections bounds the reader's memory.
#pragma once

#include <array>
#include <cstddef>

#include "profile/profile.h"

namespace sonde::store {

// Sums the rows of one stretch of a counted recording, as they are read. A sum has the time of its
// thread's last row. No sum spans a mark or a zeroing, so those still cut exactly.
class CountFolder {
public:
    // The rows must be valid.
    void fold(profile::Profile& profile);
    // Whether enough rows have come since the last `fold` to be worth another.
    bool is_due(const profile::Profile& profile) const;
    // Later rows are summed apart from those so far.
    void end_stretch(const profile::Profile& profile);

private:
    std::array<size_t, 5> starts_{};  // Of the stretch, in each table.
    size_t folded_ = 0;               // The rows of the stretch, after the last `fold`.
};

}  // namespace sonde::store
