#pragma once

#include "formats/code_sum.h"
#include "profile/profile.h"

namespace sonde::formats {

// Runs, each as if it had followed the last. The same function of the same binary becomes one, and
// processes stay apart.
class Sum {
public:
    explicit Sum(profile::Profile first) : sum_(std::move(first)) {}

    // Throws base::Error if the two are of kinds that do not add up.
    void add(profile::Profile other);

    // Its measurements can be changed between additions, but not its code.
    profile::Profile& profile() { return sum_; }

private:
    profile::Profile sum_;
    CodeSum code_;
};

}  // namespace sonde::formats
