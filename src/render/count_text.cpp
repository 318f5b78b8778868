#include "render/count_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/arithmetic.h"
#include "analysis/counts/marked_parts.h"
#include "base/text.h"
#include "render/text.h"

namespace sonde::render {
namespace {

using analysis::Selection;

// "1,024 D1mr (6.25%)". Miss rates are often far below what a share shows.
std::string describe_misses(const Selection& selection, std::string_view misses,
                            std::string_view of) {
    const double percent = 100 * analysis::share(selection.total(misses), selection.total(of));
    return fmt::format("{} {} ({})", base::format_count(selection.total(misses)), misses,
                       percent > 0 && percent < 0.005 ? "<0.01%" : fmt::format("{:.2f}%", percent));
}

std::string describe_events(const Selection& selection, std::string_view metric) {
    return fmt::format("{} {}", base::format_count(selection.total(metric)), metric);
}

// "I1: 32768 B, 64 B, 8-way associative; ..." as "I1 32768,8,64, ...", which the options take.
std::string describe_geometry(const std::string& caches) {
    std::string text;
    for (const std::string_view cache : base::split(caches, "; ")) {
        std::vector<std::string> numbers(1);
        const size_t colon = std::min(cache.find(':'), cache.size());
        for (const char letter : cache.substr(colon)) {
            if (letter == ',') numbers.emplace_back();
            if (letter >= '0' && letter <= '9') numbers.back() += letter;
        }
        if (numbers.size() != 3) return caches;
        text += fmt::format("{}--{} {},{},{}", text.empty() ? "" : " ", cache.substr(0, colon),
                            numbers[0], numbers[2].empty() ? "1" : numbers[2], numbers[1]);
    }
    return text;
}

void add_cache_totals(Page& page, const Selection& selection) {
    const auto add = [&](const char* label, const char* all, const char* first, const char* last) {
        page.note({label, fmt::format("{}, {}, {}", describe_events(selection, all),
                                      describe_misses(selection, first, all),
                                      describe_misses(selection, last, all))});
    };
    page.note({"Caches", describe_geometry(selection.profile().run.caches)});
    add("Fetches", "instructions", "I1mr", "ILmr");
    add("Reads", "Dr", "D1mr", "DLmr");
    add("Writes", "Dw", "D1mw", "DLmw");
}

void add_zeroings(Page& page, const Selection& selection) {
    int64_t count = 0;
    profile::Time last = 0;
    for (const profile::Zeroing& row : selection.profile().zeroings) {
        if (!selection.tasks().processes[row.process]) continue;
        ++count;
        last = std::max(last, row.to);
    }
    if (count == 0) return;
    page.note(
        {"Zeroed", fmt::format("by the program {}at {}: what it had counted since its start or its "
                               "last dump is left out",
                               count == 1 ? "" : format_plural(count, "time") + ", last ",
                               format_time(last))});
}

}  // namespace

void add_count_totals(Page& page, const Selection& selection) {
    const profile::Run& run = selection.profile().run;
    if (!run.is_counted || selection.measures().empty()) return;
    std::string counted = format_plural(selection.total("instructions"), "instruction") + ", " +
                          format_plural(selection.total("calls"), "call");
    if (!run.only.empty()) counted += fmt::format(", only inside {}", fmt::join(run.only, " or "));
    page.note({"Counted", counted});
    if (selection.find("D1mr")) add_cache_totals(page, selection);
    if (selection.find("Bcm")) {
        page.note({"Branches", fmt::format("{}, {}; {}, {}", describe_events(selection, "Bc"),
                                           describe_misses(selection, "Bcm", "Bc"),
                                           describe_events(selection, "Bi"),
                                           describe_misses(selection, "Bim", "Bi"))});
    }
    if (const analysis::Measure* time = selection.find("elapsed")) {
        const auto total = [&](const char* name) {
            return format_value(selection.total(name), *time);
        };
        page.note(
            {"Time", fmt::format("{} elapsed{}: {} application, {} blocked", total("elapsed"),
                                 selection.profile().threads.size() > 1 ? " in all threads" : "",
                                 total("application"), total("blocked"))});
    }
    add_zeroings(page, selection);
}

void add_marked_parts(Page& page, const Selection& selection) {
    constexpr size_t most_rows = 5;
    const std::vector<analysis::MarkedPart> parts = analysis::marked_parts(selection);
    if (parts.empty()) return;
    const analysis::Measure& measure = selection.measures().front();
    std::vector<size_t> shown(parts.size());
    for (size_t i = 0; i < shown.size(); ++i) shown[i] = i;
    std::ranges::stable_sort(shown, std::greater(), [&](size_t i) { return parts[i].value; });
    shown.resize(std::min(shown.size(), most_rows));
    std::ranges::sort(shown);
    std::vector<Row> rows;
    rows.reserve(shown.size());
    for (const size_t i : shown) {
        rows.push_back({{format_share(parts[i].value, measure.total)},
                        {format_value(parts[i].value, measure)},
                        {format_command({"--from", parts[i].from, "--to", parts[i].to})}});
    }
    page.gap();
    page.line({{"Between marks", Style::heading},
               {shown.size() < parts.size()
                    ? fmt::format(": the largest {} of {} parts", shown.size(), parts.size())
                    : "",
                Style::faint}});
    const std::vector<Column> layout = {{"", Column::number}, {"", Column::number}, {}};
    page.table(layout, std::move(rows));
}

std::string describe_placement(const Selection& selection, analysis::Placement placement) {
    if (selection.filter().shape.group == analysis::Group::module) return "";
    if (placement == analysis::Placement::at_entries) {
        return "This metric is measured by call, so a function's own cost is at its start.";
    }
    if (placement != analysis::Placement::scaled) return "";
    return "Lines are counted over all contexts. Where the filter keeps only some of a function's "
           "calls, its own cost is shared among its lines as in all of them.";
}

std::string format_per_call(int64_t value, int64_t calls, const analysis::Measure& measure) {
    if (calls <= 0 || value == 0) return "";
    const double each = analysis::share(value, calls);
    if (measure.unit == "ns") return base::format_duration(each);
    if (each >= 99.95 || value % calls == 0) return base::format_count(std::llround(each));
    return each < 0.005 ? "<0.01" : fmt::format("{:.{}f}", each, each < 9.995 ? 2 : 1);
}

std::string format_jumps(const analysis::JumpCount& jumps) {
    if (jumps.executed == 0) return "";
    return base::format_count(jumps.taken) + " of " + base::format_count(jumps.executed);
}

}  // namespace sonde::render
