#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/arithmetic.h"
#include "analysis/functions.h"
#include "analysis/own_code.h"
#include "base/text.h"
#include "render/heading.h"
#include "render/names.h"
#include "render/text.h"
#include "render/views.h"

namespace sonde::render {
namespace {

// Empty where the source does not count calls.
base::Table<profile::FunctionId, int64_t> calls_by_function(const analysis::Selection& selection) {
    const profile::Profile& profile = selection.profile();
    base::Table<profile::FunctionId, int64_t> calls;
    if (selection.total("calls") <= 0) return calls;
    calls.resize(profile.functions.size());
    for (const analysis::Charge& charge : selection.costs("calls").charges) {
        if (charge.stack == profile::StackId::empty) continue;
        const profile::FrameId frame = profile.stacks[charge.stack].frame;
        analysis::add(calls[profile.lines_of(frame).front().function], charge.value);
    }
    return calls;
}

// A function can be called often and never sampled. These come last, the most called first.
void add_uncharged(base::Table<profile::FunctionId, int64_t> calls,
                   std::vector<analysis::FunctionCost>& functions) {
    for (const analysis::FunctionCost& cost : functions) calls[cost.function] = 0;
    const ptrdiff_t charged = std::ssize(functions);
    for (const profile::FunctionId id : calls.ids()) {
        if (calls[id] > 0) functions.push_back({id});
    }
    std::stable_sort(
        functions.begin() + charged, functions.end(),
        [&](const auto& a, const auto& b) { return calls[a.function] > calls[b.function]; });
}

}  // namespace

std::string flat_view(const analysis::Selection& selection, const ViewOptions& options) {
    constexpr double default_threshold = 0.001;
    const double threshold = options.threshold.value_or(default_threshold);
    const profile::Profile& profile = selection.profile();
    const analysis::Costs costs = selection.costs(options.metric);
    const analysis::Measure& measure = costs.measure;
    Page page = open_view(selection, measure, options);

    const analysis::Shape& shape = selection.filter().shape;
    const auto own = analysis::own_functions(profile);
    const auto calls = calls_by_function(selection);
    const bool shows_calls = !calls.empty() && measure.name != "calls";
    const bool shows_totals = has_totals(profile, measure);
    std::vector<analysis::FunctionCost> functions = analysis::function_costs(profile, costs);
    if (shows_calls) add_uncharged(calls, functions);
    std::vector<Row> rows;
    size_t hidden = 0;
    size_t over_limit = 0;
    for (const analysis::FunctionCost& cost : functions) {
        if (measure.total != 0 &&
            std::abs(analysis::share(cost.total, measure.total)) < threshold) {
            ++hidden;
            continue;
        }
        if (rows.size() == options.limit) {
            ++over_limit;
            continue;
        }
        const bool is_own = own[cost.function];
        rows.push_back(
            {{cost.self == 0 ? "" : format_share(cost.self, measure.total)},
             {cost.self == 0 ? "" : format_value(cost.self, measure)},
             {shows_totals ? format_share(cost.total, measure.total) : "", Style::faint},
             {shows_totals ? format_value(cost.total, measure) : "", Style::faint},
             {shows_calls && calls[cost.function] != 0 ? base::format_count(calls[cost.function])
                                                       : ""},
             {short_name(profile.functions[cost.function]), is_own ? Style::own : Style::plain},
             {shape.group == analysis::Group::function ? place_of(profile, cost.function) : "",
              is_own ? Style::place : Style::faint}});
    }
    const std::vector<Column> layout = {{"self", Column::number},
                                        {"", Column::number},
                                        {"total", Column::number},
                                        {"", Column::number},
                                        {"calls", Column::number},
                                        {row_noun(shape)},
                                        {"defined in"}};
    page.table(layout, std::move(rows));
    if (has_shared_totals(profile, measure)) {
        page.line(
            {{"  Totals are estimates: a function's cost is shared among its callers by call "
              "count.",
              Style::faint}});
    }
    if (over_limit > 0) {
        page.line({{fmt::format("  {} more: --limit all shows them.", over_limit), Style::faint}});
    }
    if (hidden > 0) {
        page.line({{fmt::format("  {} more with a total under {:g}%: --threshold 0 shows all.",
                                hidden, 100 * threshold),
                    Style::faint}});
    }
    return page.text();
}

}  // namespace sonde::render
