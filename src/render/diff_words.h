// What the formats of a comparison word alike.
#pragma once

#include <string>
#include <vector>

#include "render/diff_views.h"

namespace sonde::render {

// For people: "1.20 s", "+300 ms", and "+25.0%", "new" or "gone".
std::string format_mean(double value, const analysis::Measure& measure);
std::string format_growth(const analysis::Change& change, const analysis::Measure& measure);
std::string format_ratio(const analysis::Change& change);
// For programs. A mean that is not whole has three more decimals.
std::string format_mean_exactly(double value, const analysis::Measure& measure);

// Such as "old/*.sonde (mean of 3 runs)".
std::string describe_side(const DiffReport& report, analysis::Side side);
// Such as "CPU time: 1.20 s to 1.50 s, +300 ms (+25.0%), beyond the noise of 156 ms".
std::string describe_total_change(const DiffReport& report);
// Where the noise comes from, as a sentence. Empty if there is none.
std::string describe_noise(const analysis::Comparison& comparison);
// A sentence that starts in lower case. The report must have a gate.
std::string describe_verdict(const DiffReport& report);

std::string short_name(const analysis::PairedFunction& function);
std::string place_of(const analysis::PairedFunction& function);
std::string unpaired_name(const analysis::UnpairedSet& set);

struct ChangeRow {
    analysis::Change change;
    std::string name;
    std::string place;
    bool is_own = false;
};

struct ChangeTable {
    std::string title;
    std::vector<ChangeRow> rows;
    std::string footnote;  // What is left out.
};

// The largest changes in self and in total, and what could not be paired. None is empty.
std::vector<ChangeTable> change_tables(const DiffReport& report);

}  // namespace sonde::render
