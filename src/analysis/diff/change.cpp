#include "analysis/diff/change.h"

#include <algorithm>
#include <array>

namespace sonde::analysis {
namespace {

// Hundreds of functions are judged at once, and at two deviations one in twenty would stand out.
constexpr double sampling_deviations = 3;

// Student's t for a two-sided interval of 95%. Past the table, the error is under 1%.
double student_t(size_t freedom) {
    static constexpr std::array table = {12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31};
    return freedom <= table.size() ? table[freedom - 1] : 1.96 + 2.6 / static_cast<double>(freedom);
}

}  // namespace

// The mean of n runs varies 1/n as much as one run does, so it weighs n times as much.
void ChangeTally::add(const Trial& trial, double value, double sampling_variance) {
    Sums& sums = sums_[trial.side];
    const auto runs = static_cast<double>(trial.runs);
    if (sums.count > 0) {
        const double deviation = value / runs - sums.sum / sums.count;
        sums.squared_deviations += deviation * deviation * sums.count * runs / (sums.count + runs);
    }
    sums.count += runs;
    sums.sum += value;
    sums.sampling_variance += sampling_variance;
}

// Runs that happen to agree do not make sampled costs exact, so the larger of the two noises
// counts.
Change ChangeTally::result(const RunCounts& counts) const {
    BySide<double> means;
    double sampling = 0;
    double squares = 0;
    double weight = 0;
    for (const Side side : both_sides) {
        const Sums& sums = sums_[side];
        const auto count = static_cast<double>(counts.runs[side]);
        means[side] = sums.sum / count;
        sampling += sums.sampling_variance / (count * count);
        weight += 1 / count;
        squares += sums.squared_deviations;
        if (sums.count > 0) {  // The zeros of the runs that were not added.
            squares += sums.sum * sums.sum * (count - sums.count) / (count * sums.count);
        }
    }
    const size_t freedom = counts.trials - 2;
    const double spread =
        freedom == 0
            ? 0
            : student_t(freedom) * std::sqrt(squares / static_cast<double>(freedom) * weight);
    return {means[Side::before], means[Side::after],
            std::max(spread, sampling_deviations * std::sqrt(sampling))};
}

}  // namespace sonde::analysis
