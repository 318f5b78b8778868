#pragma once

#include <memory>

#include "profile/profile.h"

namespace sonde::formats {

// Joins the parts of one rotated run into one timeline, and holds no more than one part's code.
class JoinedRun {
public:
    // If `sums_over_time`, the result keeps only what `sum_over_time` does, and little memory.
    explicit JoinedRun(bool sums_over_time = false);
    ~JoinedRun();

    // In the order of their numbers. Throws base::Error for one that it has had.
    void add(profile::Profile part);

    // After at least one part. Throws base::Error if the parts do not fit together.
    profile::Profile take() &&;

private:
    class Joiner;
    std::unique_ptr<Joiner> joiner_;
};

}  // namespace sonde::formats
