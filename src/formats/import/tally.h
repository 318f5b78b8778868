// Turns other tools' numbers into samples, whose values are integers that add up without overflow.
#pragma once

#include <string>
#include <string_view>

#include "formats/import/builder.h"

namespace sonde::formats {

// A unit as a file spells it, in Sonde's terms.
struct Unit {
    std::string name;
    long double factor = 1;  // What one of the file's is in these.
};

// Knows times, sizes, and the "count*1e-3" that Sonde writes where a format has no fractions.
Unit find_unit(std::string_view spelling);

class Tally {
public:
    static constexpr std::string_view overflow = "the values add up to more than 9.2e18";

    explicit Tally(Builder& builder) : profile_(builder.profile()) {}

    // Adds the sample with this value. Its metric gains the decimals that the value needs, up to 9
    // and as far as its total leaves room. False if the total would overflow even without any.
    [[nodiscard]] bool add(profile::Sample sample, long double value);

private:
    void set_decimals(profile::MetricId metric, uint32_t decimals);

    profile::Profile& profile_;
    base::Table<profile::MetricId, long double> magnitudes_;  // The sums of absolute values.
};

}  // namespace sonde::formats
