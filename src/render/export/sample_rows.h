// What the formats that list samples one by one have in common.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "render/text.h"

namespace sonde::render {

// In order of time, and adding up to the measure's total. The heap's metrics have no samples, so
// each stack's sum becomes one, at time 0. Throws base::Error, naming `format`, for a negative one.
std::vector<profile::Sample> sample_rows(const analysis::Selection& selection,
                                         const analysis::Measure& measure, std::string_view format);

// For a format without fractions, where thousandths are written as "count*1e-3".
std::string whole_unit(std::string_view unit, uint32_t decimals);

// Passes the text on, and empties it, once it is long enough to be worth a write.
inline void flush_if_full(std::string& text, const Sink& sink) {
    constexpr size_t piece_size = 1 << 16;
    if (text.size() < piece_size) return;
    sink(text);
    text.clear();
}

}  // namespace sonde::render
