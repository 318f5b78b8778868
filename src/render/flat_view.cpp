#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/arithmetic.h"
#include "analysis/functions.h"
#include "analysis/own_code.h"
#include "render/heading.h"
#include "render/names.h"
#include "render/text.h"
#include "render/views.h"

namespace sonde::render {

std::string flat_view(const analysis::Selection& selection, const ViewOptions& options) {
    constexpr double default_threshold = 0.001;
    const double threshold = options.threshold.value_or(default_threshold);
    const profile::Profile& profile = selection.profile();
    const analysis::Costs costs = selection.costs(options.metric);
    const analysis::Measure& measure = costs.measure;
    Page page = open_view(selection, measure, options);

    const auto own = analysis::own_functions(profile);
    std::vector<Row> rows;
    size_t hidden = 0;
    for (const analysis::FunctionCost& cost : analysis::function_costs(profile, costs)) {
        if (std::abs(analysis::share(cost.total, measure.total)) < threshold) {
            ++hidden;
            continue;
        }
        const bool is_own = own[cost.function];
        rows.push_back(
            {{cost.self == 0 ? "" : format_share(cost.self, measure.total)},
             {cost.self == 0 ? "" : format_value(cost.self, measure)},
             {format_share(cost.total, measure.total), Style::faint},
             {format_value(cost.total, measure), Style::faint},
             {short_name(profile.functions[cost.function]), is_own ? Style::own : Style::plain},
             {place_of(profile, cost.function), is_own ? Style::place : Style::faint}});
    }
    const std::vector<Column> layout = {
        {"self", Column::number}, {"", Column::number}, {"total", Column::number},
        {"", Column::number},     {"function"},         {"defined in"}};
    page.table(layout, std::move(rows));
    if (hidden > 0) {
        page.line({{fmt::format("  {} more with a total under {:g}%: --threshold 0 shows all.",
                                hidden, 100 * threshold),
                    Style::faint}});
    }
    return page.text();
}

}  // namespace sonde::render
