#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "analysis/line_listing.h"
#include "analysis/own_code.h"
#include "analysis/source_index.h"
#include "render/count_text.h"
#include "render/heading.h"
#include "render/listing_text.h"
#include "render/listing_views.h"
#include "render/names.h"
#include "render/text.h"

namespace sonde::render {
namespace {

using analysis::CodeCost;
using analysis::LineCost;

constexpr size_t least_source_width = 16;

class LinesPage {
public:
    LinesPage(Page& page, const analysis::Selection& selection, const analysis::Measure& measure)
        : page_(page),
          profile_(selection.profile()),
          measure_(measure),
          own_(analysis::own_functions(profile_)),
          sources_(profile_),
          notes_(profile_, sources_),
          branches_(selection) {}

    void add_ranking(const std::string& title, const std::vector<LineCost>& lines,
                     int64_t CodeCost::*column) {
        if (lines.empty()) return;
        page_.gap();
        page_.line({{title, Style::heading}});
        std::vector<Row> rows;
        std::array<size_t, 4> widths{};
        for (const auto& [line, cost] : lines) {
            const bool is_own = own_[line.function];
            const std::string name = printable(short_name(profile_.functions[line.function]));
            const Row& row = rows.emplace_back(
                Row{share_cell(cost.*column, measure_),
                    {format_value(cost.*column, measure_)},
                    {place_of(profile_, line), is_own ? Style::place : Style::faint},
                    {elide(name, page_.width() / 4), is_own ? Style::own : Style::plain}});
            for (size_t i = 0; i < widths.size(); ++i)
                widths[i] = std::max(widths[i], row[i].text.size() + 2);
        }
        const size_t used = std::accumulate(widths.begin(), widths.end(), size_t{2});
        for (size_t i = 0; i < lines.size() && used + least_source_width <= page_.width(); ++i) {
            // A doubtful line stands only beneath its warning.
            if (!is_trusted(sources_.check(lines[i].line))) continue;
            const std::string_view text = sources_.text(lines[i].line).value_or("");
            rows[i].push_back({source_text(without_indent(text), page_.width() - used)});
        }
        const std::vector<Column> layout = {
            {"", Column::number}, {"", Column::number}, {"", Column::precious}, {}, {}};
        page_.table(layout, std::move(rows));
    }

    void add_function(const analysis::AnnotatedFunction& function,
                      std::span<const LineCost> hottest) {
        const profile::SourceLine& first = function.lines.front().line;
        const profile::SourceCheck check = sources_.check(first);
        page_.gap();
        page_.line({{short_name(profile_.functions[function.function]), Style::heading},
                    {"  " + profile_.files[function.file], Style::place},
                    {check == profile::SourceCheck::same_checksum ? " (its checksum matches)"
                     : check == profile::SourceCheck::older       ? " (older than the binary)"
                                                                  : "",
                     Style::faint}});
        notes_.add(page_, first);
        std::vector<Row> rows;
        uint32_t previous = 0;
        for (const auto& [line, cost] : function.lines) {
            const auto text = sources_.text(line);
            if (!text && cost.total == 0) continue;
            if (text && previous != 0 && line.line != previous + 1) {
                rows.push_back(line_row({}, {}, "..", {}));
            }
            previous = line.line;
            rows.push_back(line_row(
                cost, branches_.on_line(line), std::to_string(line.line),
                {std::string(text.value_or("")), cost.total != 0 ? Style::own : Style::plain}));
        }
        for (const auto& [line, cost] : hottest) {
            if (line.function != function.function || line.line != 0) continue;
            rows.push_back(
                line_row(cost, {}, "",
                         {"(code that the compiler gave no line: see --view asm)", Style::faint}));
        }
        const size_t room = page_.width() - std::min(margin_of(rows), page_.width());
        for (Row& row : rows) row.back().text = source_text(row.back().text, room);
        std::vector<Column> layout;
        for (const char* title : {"self", "total", "", "jumped", "line"}) {
            layout.push_back({title, Column::number});
        }
        layout.emplace_back();
        page_.table(layout, std::move(rows));
    }

private:
    // Counts are exact, so they are given in full.
    Row line_row(const CodeCost& cost, const analysis::JumpCount& jumps, std::string number,
                 Cell text) const {
        return {code_cost_cell(profile_, cost.self, measure_),
                code_cost_cell(profile_, cost.total, measure_, Style::faint),
                profile_.run.is_counted ? share_cell(cost.total, measure_, Style::faint) : Cell(),
                {format_jumps(jumps), Style::faint},
                {std::move(number), Style::faint},
                std::move(text)};
    }

    size_t margin_of(const std::vector<Row>& rows) const {
        constexpr size_t usual_margin = 28;
        if (!profile_.run.is_counted) return usual_margin;
        constexpr size_t widest_title = 6;
        std::array<size_t, 5> widths{};
        for (const Row& row : rows) {
            for (size_t i = 0; i < widths.size(); ++i) {
                widths[i] = std::max({widths[i], row[i].text.size() + 2, widest_title + 2});
            }
        }
        return std::accumulate(widths.begin(), widths.end(), size_t{2});
    }

    Page& page_;
    const profile::Profile& profile_;
    const analysis::Measure& measure_;
    base::Table<profile::FunctionId, bool> own_;
    analysis::SourceIndex sources_;
    SourceNotes notes_;
    analysis::Branches branches_;
};

}  // namespace

analysis::ListingOptions lines_options(const ViewOptions& options, Medium medium) {
    const bool is_brief = medium == Medium::terminal;
    return {options.function,
            options.threshold.value_or(is_brief && options.function.empty() ? 0.005 : 0),
            options.limit.value_or(is_brief ? 12 : SIZE_MAX)};
}

std::string lines_view(const analysis::Selection& selection, const ViewOptions& options) {
    const profile::Profile& profile = selection.profile();
    const analysis::Costs costs = selection.costs(options.metric);
    const auto listing =
        analysis::list_lines(profile, costs, lines_options(options, Medium::terminal));
    Page page = open_view(selection, costs.measure, options);
    page.paragraph({}, describe_placement(selection, costs.placement));
    LinesPage lines(page, selection, costs.measure);

    // The user's lines come first where they tell another story than the hottest do.
    int64_t listed = costs.measure.total;
    if (!options.function.empty()) {
        listed = 0;
        for (const LineCost& row : listing.own) listed += row.cost.own;
    }
    const bool has_library_costs = std::ranges::any_of(listing.own, [&](const LineCost& row) {
        return row.cost.own - row.cost.self > listed / 50;
    });
    if (has_library_costs) {
        lines.add_ranking("Your lines, with the library code that they call", listing.own,
                          &CodeCost::own);
    }
    lines.add_ranking(
        options.function.empty() ? "Hottest lines" : "Hottest lines in " + options.function,
        listing.hottest, &CodeCost::self);
    for (const analysis::AnnotatedFunction& function : listing.functions)
        lines.add_function(function, listing.hottest);
    if (listing.functions.empty() && costs.measure.total != 0) {
        page.gap();
        page.paragraph({}, listing.hottest.empty() && options.function.empty()
                               ? "No line has that much: --threshold 0 shows all."
                               : "This code has no source lines. Build it with -g, or install its "
                                 "debug symbols, and record again. --view asm needs neither.");
    }
    return page.text();
}

}  // namespace sonde::render
