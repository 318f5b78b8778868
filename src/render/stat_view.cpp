#include "render/stat_view.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "render/json_parts.h"
#include "render/text.h"

namespace sonde::render {
namespace {

// Three digits, as other views have, would hide the differences that repeated runs can show.
std::string precise_time(double nanoseconds) {
    return nanoseconds < 1e9 ? fmt::format("{:.2f} ms", nanoseconds / 1e6)
                             : fmt::format("{:.3f} s", nanoseconds / 1e9);
}

std::string mean_text(const StatRow& row) {
    const char* const mark = row.is_lower_bound ? ">=" : row.running_share < 1 ? "~" : "";
    if (row.unit == "ns") return mark + precise_time(row.mean);
    // A rare event must not round to none.
    if (row.mean > 0 && row.mean < 1) return fmt::format("{}{:.2g}", mark, row.mean);
    return mark + base::format_count(std::llround(row.mean));
}

// The number and its unit.
std::pair<std::string, std::string> derived_text(const StatRow& row) {
    const std::string& unit = row.derived_unit;
    if (unit.empty()) return {};
    if (unit.starts_with("% ")) return {fmt::format("{:.2f}%", row.derived), unit.substr(2)};
    double value = row.derived;
    const char* prefix = "";
    for (const char* larger : {"K", "M", "G"}) {
        if (unit != "/sec" || value < 1000) break;
        value /= 1000;
        prefix = larger;
    }
    return {fmt::format("{:.3f}", value), prefix + unit};
}

std::string counter_text(const StatRow& row, const StatReport& report) {
    if (row.is_from_accounts) return report.pid != 0 ? "(from /proc)" : "(from rusage)";
    if (row.running_share >= 1) return "";
    return fmt::format("(counted {:.1f}% of the time)", std::min(100 * row.running_share, 99.9));
}

Row stat_cells(const StatRow& row, const StatReport& report) {
    if (!row.absence.empty()) return {{row.absence, Style::faint}, {row.name, Style::faint}};
    const std::string name =
        row.is_user_only ? row.name.substr(0, row.name.find(':')) + ":u" : row.name;
    const bool has_spread = row.values.size() > 1 && row.mean > 0;
    const auto [derived, unit] = derived_text(row);
    return {{mean_text(row), Style::heading},
            {name},
            {has_spread ? fmt::format("+-{:.2f}%", 100 * row.error / row.mean) : ""},
            {derived},
            {unit},
            {counter_text(row, report), Style::faint}};
}

// Without an exponent, and a whole number without a point.
std::string json_decimal(double value) {
    std::string text = fmt::format("{:.{}f}", value, value < 1e6 ? 6 : 1);
    text.erase(text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.pop_back();
    return text;
}

std::string json_by_name(std::span<const StatRow> rows, double StatRow::*field) {
    std::string text;
    for (const StatRow& row : rows) {
        if (!row.absence.empty()) continue;
        text += fmt::format("{}{}: {}", text.empty() ? "" : ", ", json_string(row.name),
                            json_decimal(row.*field));
    }
    return '{' + text + '}';
}

std::string stat_row_json(const StatRow& row) {
    std::string text = fmt::format(R"({{"name": {}, "unit": {}, "state": {})",
                                   json_string(row.name), json_string(row.unit),
                                   json_string(row.absence.empty() ? "counted" : row.absence));
    if (!row.absence.empty()) return text + '}';
    text += fmt::format(
        R"(, "values": [{}], "source": "{}", "running": {}, "user_only": {}, "lower_bound": {})",
        joined(row.values, json_decimal), row.is_from_accounts ? "accounts" : "perf",
        json_decimal(row.running_share), row.is_user_only, row.is_lower_bound);
    if (row.derived_unit.empty()) return text + '}';
    return text + fmt::format(R"(, "derived": {{"value": {}, "unit": {}}}}})",
                              json_decimal(row.derived), json_string(row.derived_unit));
}

}  // namespace

std::string stat_view(const StatReport& report, const Terminal& terminal) {
    Page page(terminal);
    const std::string remark = report.pid != 0   ? fmt::format(" (pid {})", report.pid)
                               : report.runs > 1 ? fmt::format(" (mean of {} runs)", report.runs)
                                                 : "";
    const size_t room = page.width() - std::min(remark.size(), page.width());
    page.line({{elide(printable(format_command(report.command)), room), Style::heading}, {remark}});
    page.gap();
    std::vector<Row> rows;
    rows.reserve(report.events.size() + 1 + report.times.size());
    for (const StatRow& row : report.events) rows.push_back(stat_cells(row, report));
    rows.emplace_back();
    for (const StatRow& row : report.times) rows.push_back(stat_cells(row, report));
    const std::array<Column, 6> layout = {{{"", Column::number},
                                           {"", Column::precious},
                                           {"", Column::number},
                                           {"", Column::number},
                                           {"", Column::precious},
                                           {"", Column::text}}};
    page.table(layout, std::move(rows));
    if (!report.warnings.empty()) page.gap();
    page.warnings(report.warnings);
    return page.text();
}

std::string stat_json(const StatReport& report) {
    return "{\n  \"totals\": " + json_by_name(report.events, &StatRow::mean) +
           json_key("spread", json_by_name(report.events, &StatRow::error)) +
           json_key("times", json_by_name(report.times, &StatRow::mean)) +
           json_key("times_spread", json_by_name(report.times, &StatRow::error)) +
           json_key("command", '[' + joined(report.command, json_string) + ']') +
           (report.pid != 0 ? json_key("pid", std::to_string(report.pid)) : "") +
           json_key("runs", std::to_string(report.runs)) +
           json_key("status", std::to_string(report.status)) +
           json_key("events", json_array(report.events, stat_row_json)) +
           json_key("warnings", json_array(report.warnings, warning_json)) + "\n}\n";
}

}  // namespace sonde::render
