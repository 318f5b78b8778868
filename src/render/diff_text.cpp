// A comparison for people: in a terminal, and as Markdown.
#include <fmt/core.h>

#include <algorithm>

#include "render/diff_views.h"
#include "render/diff_words.h"

namespace sonde::render {
namespace {

using analysis::Side;

constexpr const char* no_change_text = "No function's cost changed.";

void add_side_line(Page& page, const DiffReport& report, Side side) {
    const auto trial = std::ranges::find(report.comparison.trials, side, &analysis::Trial::side);
    const std::string command = format_command(trial->profile.run.command);
    page.line(
        {{fmt::format("{}  ", side_name(side)), Style::faint},
         {elide(printable(describe_side(report, side)), page.width() * 2 / 3), Style::heading},
         {command.empty() ? "" : "  " + command}});
}

void add_change_table(Page& page, const ChangeTable& table, const analysis::Measure& measure) {
    page.gap();
    page.line({{table.title, Style::heading}});
    std::vector<Row> rows;
    for (const ChangeRow& row : table.rows) {
        const bool is_noise = row.change.is_noise();
        const auto style = [&](Style usual) { return is_noise ? Style::faint : usual; };
        rows.push_back({{format_growth(row.change, measure), style(Style::heading)},
                        {format_ratio(row.change), style(Style::plain)},
                        {is_noise ? "noise" : "", Style::faint},
                        {format_mean(row.change.before, measure), Style::faint},
                        {format_mean(row.change.after, measure), Style::faint},
                        {row.name, style(row.is_own ? Style::own : Style::plain)},
                        {row.place, style(row.is_own ? Style::place : Style::faint)}});
    }
    const std::vector<Column> layout = {{"change", Column::number}, {"", Column::number},
                                        {"", Column::number},       {"old", Column::number},
                                        {"new", Column::number},    {"function"},
                                        {"", Column::precious}};
    page.table(layout, std::move(rows));
    for (const std::string& line : wrap(table.footnote, page.width() - 2)) {
        page.line({{"  " + line, Style::faint}});
    }
}

// Nothing in a code span is markup, a link or a mention. In a table, a '|' would end the cell, and
// parsers disagree on whether a backslash can escape the backslash before it.
std::string markdown_code(std::string_view bytes, bool is_in_table = false) {
    constexpr size_t widest = 200;
    std::string text;
    size_t most_ticks = 0;
    size_t run = 0;
    for (const char byte : elide(printable(bytes), widest)) {
        run = byte == '`' ? run + 1 : 0;
        most_ticks = std::max(most_ticks, run);
        if (byte == '|' && is_in_table) text += text.ends_with('\\') ? " \\" : "\\";
        text += byte;
    }
    if (text.empty()) return "";
    const std::string fence(most_ticks + 1, '`');
    const char* padding = most_ticks > 0 ? " " : "";
    return fence + padding + text + padding + fence;
}

// For sentences that quote names. The joiner stops a forge from notifying "@name" or linking "#1".
std::string markdown_text(std::string_view bytes) {
    std::string text;
    for (const char byte : printable(bytes)) {
        if (byte == '<' || byte == '>' || byte == '&') {
            text += xml_text({&byte, 1});
            continue;
        }
        if (std::string_view("\\`*_[]|~$#!").find(byte) != std::string_view::npos) text += '\\';
        text += byte;
        if (byte == '@' || byte == '#') text += "&#8288;";
    }
    return text;
}

std::string markdown_table(const ChangeTable& table, const analysis::Measure& measure) {
    std::string text = fmt::format("\n**{}**\n\n", table.title);
    if (!table.rows.empty()) {
        text += "| Function | Where | Old | New | Change | |\n|:--|:--|--:|--:|--:|:--|\n";
    }
    for (const ChangeRow& row : table.rows) {
        const std::string ratio = format_ratio(row.change);
        text += fmt::format("| {} | {} | {} | {} | {} | {}{} |\n", markdown_code(row.name, true),
                            markdown_code(row.place, true),
                            markdown_text(format_mean(row.change.before, measure)),
                            markdown_text(format_mean(row.change.after, measure)),
                            format_growth(row.change, measure), ratio,
                            !row.change.is_noise() ? ""
                            : ratio.empty()        ? "within noise"
                                                   : ", within noise");
    }
    return table.footnote.empty() ? text : fmt::format("{}\n{}\n", text, table.footnote);
}

}  // namespace

void write_diff_text(const DiffReport& report, const Sink& sink) {
    Page page(report.options.terminal);
    if (!report.options.flame.title.empty()) {
        page.line({{report.options.flame.title, Style::heading}});
    }
    for (const Side side : analysis::both_sides) add_side_line(page, report, side);
    page.gap();
    page.warnings(report.warnings);
    page.gap();
    for (const std::string& line : wrap(printable(describe_total_change(report)), page.width())) {
        page.line({{line, Style::heading}});
    }
    for (const std::string& line : wrap(describe_noise(report.comparison), page.width())) {
        page.line({{line, Style::faint}});
    }
    const std::vector<ChangeTable> tables = change_tables(report);
    for (const ChangeTable& table : tables)
        add_change_table(page, table, report.comparison.measure);
    if (tables.empty()) page.line({{no_change_text}});
    if (report.gate) {
        page.gap();
        page.paragraph(report.gate->has_passed ? Cell{"Passed: ", Style::heading}
                                               : Cell{"Failed: ", Style::warning},
                       describe_verdict(report));
    }
    sink(page.text());
}

void write_diff_markdown(const DiffReport& report, const Sink& sink) {
    std::string text;
    if (!report.options.flame.title.empty()) {
        text += fmt::format("## {}\n\n", markdown_text(report.options.flame.title));
    }
    text += fmt::format("### {}\n\n", markdown_text(describe_total_change(report)));
    if (report.gate) {
        text += fmt::format("**{}:** {}\n\n", report.gate->has_passed ? "Passed" : "Failed",
                            markdown_text(describe_verdict(report)));
    }
    const std::string noise = describe_noise(report.comparison);
    text += fmt::format("From {} to {}.{}{}\n", markdown_code(describe_side(report, Side::before)),
                        markdown_code(describe_side(report, Side::after)), noise.empty() ? "" : " ",
                        noise);
    for (const profile::Warning& warning : report.warnings) {
        text += fmt::format("\n> **Warning:** {} {}\n", markdown_text(warning.text),
                            markdown_text(warning.remedy));
    }
    const std::vector<ChangeTable> tables = change_tables(report);
    for (const ChangeTable& table : tables)
        text += markdown_table(table, report.comparison.measure);
    sink(tables.empty() ? fmt::format("{}\n{}\n", text, no_change_text) : text);
}

}  // namespace sonde::render
