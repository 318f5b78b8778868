#include "render/diff_words.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/c_library.h"
#include "base/text.h"
#include "render/names.h"

namespace sonde::render {
namespace {

using analysis::Change;
using analysis::FunctionChange;

constexpr size_t usual_change_rows = 12;
constexpr double usual_change_threshold = 0.001;

std::string metric_title(const analysis::Measure& measure) {
    if (measure.name == "cpu") return "CPU time";
    return measure.name == "peak" ? "Heap at its peak" : measure.name;
}

// With enough digits to tell it from `other`.
std::string format_percent_beside(double fraction, double other) {
    constexpr int most_digits = 9;
    const auto format = [](double value, int digits) {
        return fmt::format("{:.{}f}%", 100 * value, digits);
    };
    int digits = 1;
    while (digits < most_digits && format(fraction, digits) == format(other, digits) &&
           std::abs(fraction - other) > 1e-11) {
        ++digits;
    }
    return format(fraction, digits);
}

// Overloads and a template's instances have one short name, and their place may not part them. A
// very long name would only be cut again.
void spell_out_twins(const analysis::Comparison& comparison, std::vector<ChangeRow>& rows,
                     const std::vector<std::string_view>& full_names) {
    constexpr size_t longest = 70;
    absl::flat_hash_map<std::pair<std::string, std::string>, size_t> counts;
    for (const FunctionChange& row : comparison.functions) {
        const analysis::PairedFunction& function = comparison.pairing.functions[row.function];
        if (function.name.size() <= longest) ++counts[{short_name(function), place_of(function)}];
    }
    for (size_t i = 0; i < rows.size(); ++i) {
        if (full_names[i].size() <= longest && counts[{rows[i].name, rows[i].place}] > 1) {
            rows[i].name = full_names[i];
        }
    }
}

std::string describe_omitted(size_t real, size_t noise, const ViewOptions& options) {
    if (real + noise == 0) return "";
    std::string text = real > 0 ? format_plural(static_cast<int64_t>(real), "other change") : "";
    if (noise > 0) {
        text += fmt::format("{}{} within noise", real > 0 ? " and " : "",
                            base::format_count(static_cast<int64_t>(noise)));
    }
    return fmt::format("Left out: {}.{}", text,
                       options.limit || options.threshold ? "" : " See --limit and --threshold.");
}

// Where the totals are close, a share of them alone would hide the changes that there are.
double least_change_shown(const DiffReport& report, const Change& largest) {
    const Change& total = report.comparison.total;
    const double whole = std::max(std::abs(total.before), std::abs(total.after));
    if (report.options.threshold) return *report.options.threshold * whole;
    if (report.options.limit) return 0;
    return std::min(usual_change_threshold * whole, std::abs(largest.growth()) / 100);
}

// Changes that are real go before those that chance explains, however large.
ChangeTable largest_changes(const DiffReport& report, const char* title,
                            std::vector<const FunctionChange*> changed,
                            Change FunctionChange::*part) {
    const analysis::Comparison& comparison = report.comparison;
    std::ranges::stable_sort(changed, {}, [&](const FunctionChange* row) {
        return std::pair((row->*part).is_noise(), -std::abs((row->*part).growth()));
    });
    const double least = least_change_shown(report, changed.empty() ? Change() : changed[0]->*part);
    const size_t most = report.options.limit.value_or(usual_change_rows);
    const size_t most_of_a_kind = report.options.limit.value_or(3);
    // One call into a library passes its cost down a long chain, which would fill the table.
    const bool favours_own =
        part == &FunctionChange::total && std::ranges::any_of(changed, [&](auto* row) {
            return !row->total.is_noise() && comparison.pairing.functions[row->function].is_own;
        });
    ChangeTable table{title};
    std::vector<std::string_view> full_names;
    size_t noise_shown = 0;
    size_t libraries_shown = 0;
    size_t real_left = 0;
    size_t noise_left = 0;
    for (const FunctionChange* row : changed) {
        const Change& change = row->*part;
        const analysis::PairedFunction& function = comparison.pairing.functions[row->function];
        if (table.rows.size() >= most || std::abs(change.growth()) < least ||
            (favours_own && !function.is_own && libraries_shown++ >= most_of_a_kind) ||
            (change.is_noise() && noise_shown++ >= most_of_a_kind)) {
            ++(change.is_noise() ? noise_left : real_left);
            continue;
        }
        table.rows.push_back({change, short_name(function), place_of(function), function.is_own});
        full_names.emplace_back(function.name);
    }
    spell_out_twins(comparison, table.rows, full_names);
    table.footnote = describe_omitted(real_left, noise_left, report.options);
    return table;
}

// The runtime's start-up code only repeats the change of the whole.
bool says_nothing_in_total(const analysis::PairedFunction& function) {
    return analysis::is_startup_name(function.name) || function.name.ends_with("clone3") ||
           function.name.starts_with("std::rt::lang_start");
}

ChangeTable unpaired_changes(const DiffReport& report) {
    const analysis::Comparison& comparison = report.comparison;
    ChangeTable table{"Not paired, so compared only as a whole"};
    for (size_t i = 0; i < comparison.unpaired.size(); ++i) {
        const Change& change = comparison.unpaired[i];
        if (change.before == 0 && change.after == 0) continue;
        const analysis::UnpairedSet& set = comparison.pairing.unpaired[i];
        const bool is_stripped = set.cause == analysis::UnpairedSet::stripped;
        table.rows.push_back({change, is_stripped ? unpaired_name(set) : shorten(set.name),
                              is_stripped ? "no names to pair by" : "one side has several"});
    }
    std::ranges::stable_sort(table.rows, std::greater(),
                             [](const ChangeRow& row) { return std::abs(row.change.growth()); });
    const size_t most = report.options.limit.value_or(usual_change_rows / 2);
    if (table.rows.size() > most) {
        table.footnote = describe_omitted(table.rows.size() - most, 0, report.options);
        table.rows.resize(most);
    }
    return table;
}

}  // namespace

std::string format_mean(double value, const analysis::Measure& measure) {
    constexpr double small = 1000;
    const bool needs_decimal = measure.unit != "ns" && measure.unit != "bytes" &&
                               measure.decimals == 0 && std::abs(value) < small &&
                               value != std::round(value);
    if (!needs_decimal) return format_value(std::llround(value), measure);
    return fmt::format("{}{:.1f}", measure.is_estimate ? "~" : "", value);
}

std::string format_growth(const Change& change, const analysis::Measure& measure) {
    if (change.growth() == 0) return "0";
    analysis::Measure plain = measure;
    plain.is_estimate = false;
    return (change.growth() > 0 ? "+" : "-") + format_mean(std::abs(change.growth()), plain);
}

std::string format_ratio(const Change& change) {
    if (change.growth() == 0) return "";
    if (change.before == 0) return "new";
    if (change.after == 0) return "gone";
    const double percent = 100 * change.growth() / std::abs(change.before);
    constexpr double large = 1000;
    if (std::abs(percent) >= large) return fmt::format("{:+.0f}%", percent);
    if (std::abs(percent) >= 0.05) return fmt::format("{:+.1f}%", percent);
    return fmt::format("{:+.{}f}%", percent,
                       -static_cast<int>(std::floor(std::log10(std::abs(percent)))));
}

std::string format_mean_exactly(double value, const analysis::Measure& measure) {
    constexpr double largest_integer = 9e18;
    constexpr uint32_t most_decimals = 30;
    if (value == std::round(value) && std::abs(value) < largest_integer) {
        return format_exact(std::llround(value), measure.decimals);
    }
    return fmt::format("{:.{}f}", value / std::pow(10, measure.decimals),
                       std::min(measure.decimals, most_decimals) + 3);
}

std::string describe_side(const DiffReport& report, analysis::Side side) {
    const size_t runs = report.comparison.runs[side];
    return report.sources[side] + (runs > 1 ? fmt::format(" (mean of {} runs)", runs) : "");
}

std::string describe_total_change(const DiffReport& report) {
    const analysis::Measure& measure = report.comparison.measure;
    const Change& total = report.comparison.total;
    std::string text = fmt::format("{}{}: ", metric_title(measure), report.filter);
    if (total.growth() == 0) return text + format_mean(total.after, measure) + ", unchanged";
    text += fmt::format("{} to {}, {}", format_mean(total.before, measure),
                        format_mean(total.after, measure), format_growth(total, measure));
    if (total.before != 0 && total.after != 0) text += fmt::format(" ({})", format_ratio(total));
    if (total.noise == 0) return text;
    return fmt::format("{}, {} the noise of {}", text, total.is_noise() ? "within" : "beyond",
                       format_mean(total.noise, measure));
}

std::string describe_noise(const analysis::Comparison& comparison) {
    if (comparison.total.noise == 0) return "";
    return comparison.trials.size() > 2
               ? "Noise is judged by the spread of the runs."
               : "Noise is judged by sample counts alone. Several runs a side would show the rest.";
}

std::string describe_verdict(const DiffReport& report) {
    const analysis::Gate& gate = *report.gate;
    const Change& total = report.comparison.total;
    std::string change = "did not change";
    if (total.growth() != 0) {
        change = total.before == 0
                     ? "grew from nothing"
                     : (total.growth() > 0 ? "grew by " : "fell by ") +
                           format_percent_beside(
                               std::abs(total.growth() / total.before),
                               total.growth() > 0 && !gate.has_passed ? gate.limit : 0);
    }
    return fmt::format("{} {}, and the limit is +{:g}%.{}", report.comparison.measure.name, change,
                       100 * gate.limit,
                       gate.is_uncertain
                           ? " The noise is enough to tip this: give more runs, or longer ones."
                           : "");
}

std::string short_name(const analysis::PairedFunction& function) {
    return function.is_named ? shorten(function.name) : function.name;
}

std::string place_of(const analysis::PairedFunction& function) {
    std::string place(function.file.empty() ? function.module : base::file_name(function.file));
    if (!function.file.empty() && function.line != 0) place += fmt::format(":{}", function.line);
    const bool says_more = function.is_named && function.name != place;
    return says_more ? place : "";
}

std::string unpaired_name(const analysis::UnpairedSet& set) {
    return set.cause == analysis::UnpairedSet::stripped
               ? fmt::format("[stripped code of {}]", set.name)
               : set.name;
}

std::vector<ChangeTable> change_tables(const DiffReport& report) {
    const analysis::Comparison& comparison = report.comparison;
    std::vector<const FunctionChange*> in_self;
    std::vector<const FunctionChange*> in_total;
    const bool all_have_callers =
        std::ranges::all_of(comparison.trials, [](const analysis::Trial& trial) {
            return trial.profile.import.callers != profile::Callers::arcs ||
                   !trial.profile.arcs.empty();
        });
    for (const FunctionChange& row : comparison.functions) {
        const analysis::PairedFunction& function = comparison.pairing.functions[row.function];
        if (function.unpaired != analysis::PairedFunction::is_paired) continue;
        if (row.self.growth() != 0) in_self.push_back(&row);
        // A function without callees has had its say.
        const bool has_callees =
            row.total.before != row.self.before || row.total.after != row.self.after;
        if (row.total.growth() != 0 && has_callees && all_have_callers &&
            !says_nothing_in_total(function)) {
            in_total.push_back(&row);
        }
    }
    std::vector<ChangeTable> tables = {
        largest_changes(report, "Largest changes in self", std::move(in_self),
                        &FunctionChange::self),
        largest_changes(report, "Largest changes in total, with callees", std::move(in_total),
                        &FunctionChange::total),
        unpaired_changes(report)};
    const auto starts_in_library = [](const ChangeTable& table) {
        return !table.rows.empty() && !table.rows.front().is_own;
    };
    if (starts_in_library(tables[0]) && std::ranges::any_of(tables[1].rows, &ChangeRow::is_own)) {
        std::string& footnote = tables[0].footnote;
        footnote += footnote.empty() ? "" : " ";
        footnote += "--own-code charges libraries to your functions.";
    }
    std::erase_if(tables, [](auto& table) { return table.rows.empty() && table.footnote.empty(); });
    return tables;
}

}  // namespace sonde::render
