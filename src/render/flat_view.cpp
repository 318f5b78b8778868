#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/arithmetic.h"
#include "analysis/counts/call_figures.h"
#include "analysis/counts/inlined_code.h"
#include "analysis/functions.h"
#include "analysis/own_code.h"
#include "base/text.h"
#include "render/count_text.h"
#include "render/heading.h"
#include "render/metric_text.h"
#include "render/names.h"
#include "render/text.h"
#include "render/views.h"

namespace sonde::render {
namespace {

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

// What a counted recording adds after the calls: the cost of each. Elapsed time has application
// time beside it, and the calls' own durations.
class CallColumns {
public:
    CallColumns(const analysis::Selection& selection, const analysis::Measure& measure)
        : measure_(measure),
          is_shown_(selection.profile().run.is_counted && measure.name != "calls" &&
                    selection.filter().shape.group == analysis::Group::function) {
        if (measure.name != "elapsed" || !selection.find("application")) return;
        durations_ = analysis::call_durations(selection);
        application_.resize(selection.profile().functions.size());
        for (const auto& row :
             function_costs(selection.profile(), selection.costs("application"))) {
            application_[row.function] = row;
        }
    }

    std::vector<const char*> titles() const {
        std::vector<const char*> titles = {"calls"};
        if (!application_.empty()) titles = {"app self", "app total", "calls"};
        if (!durations_.empty()) {
            titles.insert(titles.end(), {"min", "mean", "max"});
        } else if (is_shown_) {
            titles.insert(titles.end(), {"self/call", "total/call"});
        }
        return titles;
    }

    void add_to(Row& row, const analysis::FunctionCost& cost, int64_t calls) const {
        if (!application_.empty()) {
            const analysis::FunctionCost& busy = application_[cost.function];
            row.push_back({busy.self == 0 ? "" : format_value(busy.self, measure_)});
            row.push_back({format_value(busy.total, measure_), Style::faint});
        }
        row.push_back({calls != 0 ? base::format_count(calls) : ""});
        if (!durations_.empty()) {
            const analysis::CallDuration& each = durations_[cost.function];
            for (const double time : {each.shortest, each.mean, each.longest}) {
                row.push_back({each.returns == 0 ? "" : base::format_duration(time)});
            }
        } else if (is_shown_) {
            row.push_back({format_per_call(cost.self, calls, measure_)});
            row.push_back({format_per_call(cost.total, calls, measure_), Style::faint});
        }
    }

    void explain(Page& page) const {
        if (application_.empty()) return;
        page.line(
            {{"  app: without the time blocked.", Style::faint},
             {durations_.empty() ? ""
                                 : " min, mean, max: of the calls that returned, with callees.",
              Style::faint}});
    }

private:
    const analysis::Measure& measure_;
    bool is_shown_;
    base::Table<profile::FunctionId, analysis::FunctionCost> application_;
    base::Table<profile::FunctionId, analysis::CallDuration> durations_;
};

Row flat_cost_cells(const analysis::FunctionCost& cost, const analysis::Measure& measure,
                    bool shows_totals) {
    return {{cost.self == 0 ? "" : format_share(cost.self, measure.total)},
            {cost.self == 0 ? "" : format_value(cost.self, measure)},
            {shows_totals ? format_share(cost.total, measure.total) : "", Style::faint},
            {shows_totals ? format_value(cost.total, measure) : "", Style::faint}};
}

void add_flat_name(Row& row, const analysis::Selection& selection, profile::FunctionId function,
                   bool is_own) {
    const bool is_grouped = selection.filter().shape.group != analysis::Group::function;
    row.push_back(
        {short_name(selection.profile().functions[function]), is_own ? Style::own : Style::plain});
    row.push_back({is_grouped ? "" : place_of(selection.profile(), function),
                   is_own ? Style::place : Style::faint});
}

std::vector<Column> flat_layout(const std::vector<const char*>& more, const std::string& noun) {
    std::vector<Column> layout;
    for (const char* title : {"self", "", "total", ""}) layout.push_back({title, Column::number});
    for (const char* title : more) layout.push_back({title, Column::number});
    layout.insert(layout.end(), {{noun}, {"defined in"}});
    return layout;
}

// Counts are never cut, so the places go if they would leave too little of the names.
void make_room_for_names(std::vector<Row>& rows, const std::vector<const char*>& more,
                         size_t width) {
    constexpr size_t least_room = 48;
    size_t taken = 0;
    const std::vector<Column> layout = flat_layout(more, "");
    for (size_t i = 0; layout[i].kind == Column::number; ++i) {
        size_t widest = layout[i].title.size();
        for (const Row& row : rows) widest = std::max(widest, row[i].text.size());
        taken += widest + 2;
    }
    if (taken + least_room <= width) return;
    for (Row& row : rows) row.back() = {};
}

void add_inlined_table(Page& page, const analysis::Selection& selection,
                       const analysis::Costs& costs, double threshold, size_t limit) {
    if (selection.filter().shape.group != analysis::Group::function) return;
    auto functions = analysis::inlined_costs(selection.profile(), costs);
    std::erase_if(functions, [&](const analysis::FunctionCost& cost) {
        return analysis::share(cost.total, costs.measure.total) < threshold;
    });
    if (functions.empty()) return;
    const auto own = analysis::own_functions(selection.profile());
    std::vector<Row> rows;
    for (const auto& cost : std::span(functions).first(std::min(limit, functions.size()))) {
        Row& row = rows.emplace_back(flat_cost_cells(cost, costs.measure, /*shows_totals=*/true));
        add_flat_name(row, selection, cost.function, own[cost.function]);
    }
    page.gap();
    page.line({{"Inlined code", Style::heading},
               {costs.placement == analysis::Placement::scaled ? " (estimated)" : ""},
               {", which is in the self cost of the functions above", Style::faint}});
    page.table(flat_layout({}, "function"), std::move(rows));
    if (functions.size() <= limit) return;
    page.line({{fmt::format("  {} more: --limit all shows them.", functions.size() - limit),
                Style::faint}});
}

}  // namespace

std::string flat_view(const analysis::Selection& selection, const ViewOptions& options) {
    constexpr double default_threshold = 0.001;
    const double threshold = options.threshold.value_or(default_threshold);
    const profile::Profile& profile = selection.profile();
    const analysis::Costs costs = selection.costs(options.metric);
    const analysis::Measure& measure = costs.measure;
    Page page = open_view(selection, measure, options);

    const CallColumns call_columns(selection, measure);
    const auto own = analysis::own_functions(profile);
    const auto calls = analysis::calls_by_function(selection);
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
        Row& row = rows.emplace_back(flat_cost_cells(cost, measure, shows_totals));
        call_columns.add_to(row, cost, shows_calls ? calls[cost.function] : 0);
        add_flat_name(row, selection, cost.function, own[cost.function]);
    }
    if (profile.run.is_counted) make_room_for_names(rows, call_columns.titles(), page.width());
    page.table(flat_layout(call_columns.titles(), row_noun(selection.filter().shape)),
               std::move(rows));
    call_columns.explain(page);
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
    constexpr size_t usual_inlined = 15;
    add_inlined_table(page, selection, costs, threshold, options.limit.value_or(usual_inlined));
    return page.text();
}

}  // namespace sonde::render
