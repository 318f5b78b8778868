#include "render/export/sample_rows.h"

#include <algorithm>

#include "analysis/arithmetic.h"
#include "analysis/metric_samples.h"
#include "base/error.h"
#include "render/text.h"

namespace sonde::render {

std::vector<profile::Sample> sample_rows(const analysis::Selection& selection,
                                         const analysis::Measure& measure,
                                         std::string_view format) {
    std::vector<profile::Sample> rows;
    int64_t rest = measure.total;
    const auto add = [&](profile::Sample row, int64_t value) {
        if (value < 0) {
            base::fail("'{}' has negative values, which {} cannot hold. Use --format pprof.",
                       measure.name, format);
        }
        row.value = value;
        rest = analysis::difference(rest, value);
        if (value != 0) rows.push_back(row);
    };
    if (analysis::is_of_samples(selection.profile(), measure.name)) {
        analysis::for_each_sample(selection, measure.name, add);
    } else {
        for (const analysis::Charge& charge : selection.costs(measure.name).charges) {
            add({.thread = charge.thread, .stack = charge.stack}, charge.value);
        }
    }
    if (!selection.profile().threads.empty()) add({}, rest);
    std::ranges::stable_sort(rows, {}, &profile::Sample::time);
    return rows;
}

std::string whole_unit(std::string_view unit, uint32_t decimals) {
    return decimals == 0 ? printable(unit) : fmt::format("{}*1e-{}", printable(unit), decimals);
}

}  // namespace sonde::render
