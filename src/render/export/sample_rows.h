// What the formats that list samples one by one have in common.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/selection.h"

namespace sonde::render {

// In order of time, and adding up to the measure's total. The heap's metrics have no samples, so
// each stack's sum becomes one, at time 0. Throws base::Error, naming `format`, for a negative one.
std::vector<profile::Sample> sample_rows(const analysis::Selection& selection,
                                         const analysis::Measure& measure, std::string_view format);

// For a format without fractions, where thousandths are written as "count*1e-3".
std::string whole_unit(std::string_view unit, uint32_t decimals);

}  // namespace sonde::render
