// The views that list lines with their callers: heap, growth and leaks.
#include <fmt/core.h>

#include <algorithm>

#include "analysis/arithmetic.h"
#include "analysis/growth.h"
#include "analysis/leaks.h"
#include "base/error.h"
#include "render/code_text.h"
#include "render/heading.h"
#include "render/memory_notes.h"
#include "render/metric_text.h"
#include "render/text.h"
#include "render/views.h"

namespace sonde::render {
namespace {

using analysis::Selection;
using profile::LeakKind;
using Lines = std::vector<std::string>;

constexpr size_t usual_lines = 10;

// A metric's top lines, each with its other heap figures.
void add_metric(Page& page, const Selection& selection, const analysis::Origins& origins,
                std::string_view metric, const analysis::Listing& listing) {
    const analysis::Sources sources(origins, selection.costs(metric), listing);
    page.gap();
    page.line({{describe_measure(selection, sources.measure()), Style::heading}});
    Lines details(sources.top().size());
    using Wording = std::pair<std::string_view, std::string_view>;
    for (const auto& [name, words] :
         {Wording("allocations", " allocation"), Wording("allocated", " in all"),
          Wording("temporary", " temporary"), Wording("peak", " at the peak")}) {
        if (name == metric || metric == "mapped" || !selection.find(name)) continue;
        const analysis::Costs costs = selection.costs(name);
        const std::vector<int64_t> parts = sources.parts_of(costs);
        for (size_t i = 0; i < parts.size(); ++i) {
            if (parts[i] == 0) continue;
            details[i] += fmt::format("{}{}{}{}", details[i].empty() ? "" : ", ",
                                      format_value(parts[i], costs.measure), words,
                                      name == "allocations" && parts[i] != 1 ? "s" : "");
        }
    }
    CodeText(origins).add_sources(page, sources, [&](size_t i) { return Lines{details[i]}; });
}

std::string_view describe_trend(analysis::Trend trend) {
    switch (trend) {
        case analysis::Trend::steady:
            return "steady";
        case analysis::Trend::uneven:
            return "uneven";
        case analysis::Trend::jump:
            return "in one jump";
        case analysis::Trend::levelled:
            return "has levelled off";
        case analysis::Trend::flat:
        case analysis::Trend::shrinking:
            break;
    }
    return "no growth";
}

std::string describe_gain(const analysis::Growth& growth, const analysis::Gain& gain) {
    const analysis::Measure& measure = growth.grown.measure();
    std::string text = fmt::format("{} to {}", format_value(gain.series.front(), measure),
                                   format_value(gain.series.back(), measure));
    if (gain.blocks > 0 && growth.pool == profile::Pool::heap) {
        text += (measure.is_estimate ? ", ~" : ", ") + format_plural(gain.blocks, "more block");
    }
    if (gain.bytes() > 0 && growth.to > growth.from) {
        const double rate = std::min(growth.per_second(gain.bytes()), 1e15);
        // A slow leak is easier to judge by the hour.
        text += rate < 1000 ? ", " + format_value(int64_t(rate * 3600), measure) + "/h"
                            : ", " + format_value(int64_t(rate), measure) + "/s";
    }
    return fmt::format("{}: {}", text, describe_trend(analysis::trend_of(gain.series)));
}

Lines describe_leak(const CodeText& code, const analysis::Leak& leak, LeakKind kind) {
    Lines lines = code.describe_holders(leak, kind);
    lines.insert(lines.begin(),
                 leak.indirect.blocks == 0
                     ? format_plural(leak.direct.blocks, "block")
                     : fmt::format("{} direct, {} indirect", describe_amount(leak.direct),
                                   describe_amount(leak.indirect)));
    return lines;
}

void add_suppressions(Page& page, const Selection& selection) {
    const auto& patterns = selection.filter().suppressions.patterns();
    std::vector<Row> rows;
    for (size_t i = 0; i < patterns.size(); ++i) {
        const analysis::Amount& amount = selection.scans().suppressed[i];
        if (amount.blocks == 0) continue;
        rows.push_back({{format_size(amount.bytes)},
                        {format_plural(amount.blocks, "block")},
                        {"leak:" + patterns[i]}});
    }
    if (rows.empty()) return;
    page.gap();
    page.line({{"Suppressed", Style::heading}});
    page.table(std::vector<Column>{{"", Column::number}, {"", Column::number}, {}},
               std::move(rows));
}

}  // namespace

std::vector<std::string_view> heap_lists(const Selection& selection, const std::string& metric) {
    if (!metric.empty()) return {selection.measure(metric).name};
    std::vector<std::string_view> metrics = {selection.measure("peak").name};
    for (const std::string_view name : {"allocations", "temporary"}) {
        if (selection.find(name)) metrics.push_back(name);
    }
    return metrics;
}

LeakLists leak_lists(const Selection& selection, const std::string& metric) {
    selection.measure("unfreed");
    if (metric == "unfreed" || (metric.empty() && selection.scans().latest.empty())) {
        return {.has_unfreed = true};
    }
    if (metric.empty()) {
        return {{LeakKind::definite, LeakKind::possible, LeakKind::reachable},
                !selection.scans().missing.empty() && !selection.profile().run.is_checked};
    }
    const auto kind = analysis::find_leak_metric(metric);
    if (!kind) {
        base::fail(
            "--view leaks can list --metric definite, indirect, possible, reachable or unfreed, "
            "not '{}'",
            metric);
    }
    return {.kinds = {*kind}};
}

std::string heap_view(const Selection& selection, const ViewOptions& options) {
    const std::vector<std::string_view> metrics = heap_lists(selection, options.metric);
    const analysis::Origins origins(selection.profile());
    Page page = open_page(selection, options, Notes::heap);
    const auto listing = listing_for(options, metrics.size() > 1 ? usual_lines / 2 : usual_lines);
    for (const std::string_view metric : metrics) {
        add_metric(page, selection, origins, metric, listing);
    }
    return page.text();
}

std::string growth_view(const Selection& selection, const ViewOptions& options) {
    const analysis::Origins origins(selection.profile());
    const CodeText code(origins);
    const analysis::Growth growth =
        analysis::growth(selection, origins, options.metric, listing_for(options, usual_lines));
    const analysis::Measure& measure = growth.grown.measure();
    Page page = open_page(selection, options, Notes::heap);
    page.paragraph({}, fmt::format("{} from {} to {}: {}",
                                   growth.pool == profile::Pool::heap ? "Heap" : "Mapped pages",
                                   format_time(growth.from), format_time(growth.to),
                                   describe_gain(growth, growth.all)));
    if (growth.skips_start_up || growth.skips_teardown) {
        page.paragraph({"  "},
                       fmt::format("That leaves out {}{}{}: --from and --to take a time or a mark.",
                                   growth.skips_start_up ? "the first fifth of the run" : "",
                                   growth.skips_start_up && growth.skips_teardown ? " and " : "",
                                   growth.skips_teardown ? "the frees at its end" : ""));
    }
    page.gap();
    page.line({{measure.total == 0 ? "No line gained memory."
                                   : "Lines that gained: " + format_value(measure.total, measure),
                Style::heading}});
    code.add_sources(page, growth.grown,
                     [&](size_t i) { return Lines{describe_gain(growth, growth.gains[i])}; });

    const int64_t released = growth.shrunk.measure().total;
    if (growth.shrunk.top().empty()) return page.text();
    page.gap();
    page.line({{"Lines that gave back: " + format_value(released, measure), Style::heading}});
    code.add_sources(page, growth.shrunk, [](size_t) { return Lines(); });
    return page.text();
}

std::string leaks_view(const Selection& selection, const ViewOptions& options) {
    const auto [kinds, has_unfreed] = leak_lists(selection, options.metric);
    const analysis::Origins origins(selection.profile());
    const CodeText code(origins);
    Page page = open_page(selection, options, Notes::leaks);
    for (const LeakKind kind : kinds) {
        const bool is_aside = kinds.size() > 1 && kind != LeakKind::definite;
        const analysis::Leaks leaks = analysis::leaks(
            selection, origins, kind, listing_for(options, usual_lines / (is_aside ? 2 : 1)));
        if (kinds.size() > 1 && leaks.sources.measure().total == 0) continue;
        page.gap();
        page.line({{describe_leaks(selection, leaks), Style::heading}});
        code.add_sources(page, leaks.sources,
                         [&](size_t i) { return describe_leak(code, leaks.rows[i], kind); });
    }
    if (has_unfreed) {
        add_metric(page, selection, origins, "unfreed", listing_for(options, usual_lines));
    }
    add_suppressions(page, selection);
    return page.text();
}

}  // namespace sonde::render
