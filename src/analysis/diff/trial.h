// One run on one side of a comparison, with only what comparing needs of it.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/selection.h"

namespace sonde::analysis {

enum class Side : uint8_t { before, after };
inline constexpr std::array both_sides = {Side::before, Side::after};

constexpr Side other_side(Side side) { return side == Side::before ? Side::after : Side::before; }

// As the command line calls it.
constexpr std::string_view side_name(Side side) { return side == Side::before ? "OLD" : "NEW"; }

template <class Value>
struct BySide {
    std::array<Value, 2> values{};

    Value& operator[](Side side) { return values[static_cast<size_t>(side)]; }
    const Value& operator[](Side side) const { return values[static_cast<size_t>(side)]; }
};

struct Trial {
    Side side{};
    std::string name;          // Its file, or the first of them.
    size_t runs = 1;           // Of a side with very many, it is the sum of several.
    profile::Profile profile;  // Its code, arcs and facts, without the samples or the heap's rows.
    std::vector<profile::Warning> warnings;
    std::vector<Measure> measures;
    Costs costs;
    bool is_of_heap = false;
    bool is_filtered = false;
    // How far chance alone moves each charge: its variance, in units of `variance_unit`.
    Costs variances;
    double variance_unit = 0;  // 0 if the metric is exact.
};

// Whether two tools' names mean one metric, as `cpu` and `cpu-clock:u` do.
bool is_same_metric(std::string_view a, std::string_view b);

// All but `profile`. An empty metric means the default. Throws base::Error if there is no such.
Trial make_trial(Side side, std::string name, const Selection& selection, std::string_view metric);

// Gives a trial the profile that it was made from, less what is no longer needed.
void keep_code(Trial& trial, profile::Profile profile);

}  // namespace sonde::analysis
