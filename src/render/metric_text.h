// The words for a metric and its total.
#pragma once

#include <string>
#include <string_view>

#include "analysis/leaks.h"
#include "analysis/selection.h"

namespace sonde::render {

// A metric's name for people, such as "CPU time".
std::string label_of(std::string_view metric);

// Such as "CPU time: 1.20 s in 1,200 samples".
std::string describe_measure(const analysis::Selection& selection,
                             const analysis::Measure& measure);

// Such as "Definitely lost: 64 B".
std::string describe_leaks(const analysis::Selection& selection, const analysis::Leaks& leaks);

// Whether a function's total under this metric says more than its own cost does.
bool has_totals(const profile::Profile& profile, const analysis::Measure& measure);

// Whether those totals were shared out by call count, and not measured.
bool has_shared_totals(const profile::Profile& profile, const analysis::Measure& measure);

}  // namespace sonde::render
