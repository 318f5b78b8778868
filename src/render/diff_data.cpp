// A comparison for programs: JSON, CSV and folded stacks.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/diff/change_tree.h"
#include "render/diff_views.h"
#include "render/diff_words.h"
#include "render/export/csv.h"
#include "render/json_parts.h"

namespace sonde::render {
namespace {

using analysis::Change;
using analysis::FunctionChange;
using analysis::PairedFunction;
using analysis::Side;

// "old", "new", "noise" and "within_noise", each followed by `suffix`.
std::string change_keys(const Change& change, const analysis::Measure& measure,
                        std::string_view suffix = "") {
    return fmt::format(R"("old{0}": {1}, "new{0}": {2}, "noise{0}": {3}, "within_noise{0}": {4})",
                       suffix, format_mean_exactly(change.before, measure),
                       format_mean_exactly(change.after, measure),
                       format_mean_exactly(change.noise, measure), change.is_noise());
}

std::string function_change_json(const analysis::Comparison& comparison,
                                 const FunctionChange& row) {
    const PairedFunction& function = comparison.pairing.functions[row.function];
    return fmt::format(
        R"({{"name": {}, {}"module": {}, "file": {}, "line": {}, {}, {}, "paired": {}}})",
        json_string(function.name),
        function.old_name.empty()
            ? ""
            : fmt::format(R"("old_name": {}, )", json_string(function.old_name)),
        json_string(function.module), json_string(function.file), function.line,
        change_keys(row.self, comparison.measure),
        change_keys(row.total, comparison.measure, "_total"),
        function.unpaired == PairedFunction::is_paired);
}

std::string runs_json(const analysis::Comparison& comparison, Side side) {
    const std::span trials(comparison.trials);
    const size_t old_trials = std::ranges::count(trials, Side::before, &analysis::Trial::side);
    return json_array(side == Side::before ? trials.first(old_trials) : trials.subspan(old_trials),
                      [](const analysis::Trial& trial) {
                          const analysis::Measure& measure = trial.costs.measure;
                          return fmt::format(
                              R"({{"file": {}, "runs": {}, "total": {}, "complete": {}}})",
                              json_string(trial.name), trial.runs,
                              format_exact(measure.total, measure.decimals),
                              trial.profile.complete);
                      });
}

std::string unpaired_json(const analysis::Comparison& comparison) {
    const auto& sets = comparison.pairing.unpaired;
    std::vector<size_t> with_cost;
    for (size_t i = 0; i < sets.size(); ++i) {
        const Change& change = comparison.unpaired[i];
        if (change.before != 0 || change.after != 0) with_cost.push_back(i);
    }
    return json_array(with_cost, [&](size_t i) {
        return fmt::format(
            R"({{"name": {}, "cause": "{}", {}}})", json_string(sets[i].name),
            sets[i].cause == analysis::UnpairedSet::stripped ? "stripped" : "namesakes",
            change_keys(comparison.unpaired[i], comparison.measure));
    });
}

}  // namespace

void write_diff_json(const DiffReport& report, const Sink& sink) {
    const analysis::Comparison& comparison = report.comparison;
    const analysis::Measure& measure = comparison.measure;
    const Change& total = comparison.total;
    const auto& gate = report.gate;
    std::string json = "{\n  \"metric\": " + json_string(measure.name);
    json += json_key("unit", json_string(measure.unit));
    json += json_key("estimated", measure.is_estimate ? "true" : "false");
    json += json_key("old", format_mean_exactly(total.before, measure));
    json += json_key("new", format_mean_exactly(total.after, measure));
    json += json_key("change_percent",
                     total.before != 0
                         ? fmt::format("{:.9g}", 100 * total.growth() / std::abs(total.before))
                     : total.after == 0 ? "0"
                                        : "null");
    json += json_key("noise", format_mean_exactly(total.noise, measure));
    json += json_key("within_noise", total.is_noise() ? "true" : "false");
    json += json_key(
        "gate", gate ? fmt::format(R"({{"limit_percent": {:.9g}, "passed": {}, "uncertain": {}}})",
                                   100 * gate->limit, gate->has_passed, gate->is_uncertain)
                     : "null");
    json += json_key("old_runs", runs_json(comparison, Side::before));
    json += json_key("new_runs", runs_json(comparison, Side::after));
    json += json_key("warnings", json_array(report.warnings, warning_json));
    json += json_key("unpaired", unpaired_json(comparison));
    json += json_key("functions", json_array(comparison.functions, [&](const FunctionChange& row) {
                         return function_change_json(comparison, row);
                     }));
    sink(json + "\n}\n");
}

void write_diff_csv(const DiffReport& report, const Sink& sink) {
    const analysis::Comparison& comparison = report.comparison;
    const auto cells = [&](const Change& change) {
        const auto exact = [&](double value) {
            return format_mean_exactly(value, comparison.measure);
        };
        return fmt::format("{},{},{},{}", exact(change.before), exact(change.after),
                           exact(change.growth()), exact(change.noise));
    };
    std::string text =
        "function,file,line,module,old,new,change,noise,old_total,new_total,change_total,"
        "noise_total,paired\r\n";
    for (const FunctionChange& row : comparison.functions) {
        const PairedFunction& function = comparison.pairing.functions[row.function];
        text += fmt::format("{},{},{},{},{},{},{}\r\n", csv_text(function.name),
                            csv_text(function.file), function.line, csv_text(function.module),
                            cells(row.self), cells(row.total),
                            function.unpaired == PairedFunction::is_paired ? "yes" : "no");
    }
    sink(text);
}

void write_diff_folded(const DiffReport& report, const Sink& sink) {
    const analysis::Comparison& comparison = report.comparison;
    const bool is_inverted = report.options.flame.inverted;
    std::string path;
    std::vector<size_t> path_sizes;  // By depth.
    std::string piece;
    for (const auto& node : analysis::change_tree(comparison, is_inverted, SIZE_MAX).nodes) {
        path_sizes.resize(node.depth);
        if (node.depth > 0) {
            const PairedFunction& function = comparison.pairing.functions[node.function];
            std::string name =
                printable(function.unpaired == PairedFunction::is_paired
                              ? function.name
                              : unpaired_name(comparison.pairing.unpaired[function.unpaired]));
            std::ranges::replace(name, ';', ':');
            path.resize(path_sizes.back());
            path.append(node.depth > 1 ? ";" : "").append(name);
        }
        path_sizes.push_back(path.size());
        if (node.self.before == 0 && node.self.after == 0) continue;
        piece += fmt::format("{} {} {}\n", node.depth > 0 ? std::string_view(path) : "[no stack]",
                             format_mean_exactly(node.self.before, comparison.measure),
                             format_mean_exactly(node.self.after, comparison.measure));
        flush_if_full(piece, sink);
    }
    sink(piece);
}

}  // namespace sonde::render
