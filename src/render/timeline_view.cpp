#include <fmt/core.h>

#include <algorithm>

#include "analysis/call_tree.h"
#include "analysis/imported_heap.h"
#include "analysis/machine_use.h"
#include "base/text.h"
#include "render/chart.h"
#include "render/heading.h"
#include "render/machine_use_text.h"
#include "render/memory_notes.h"
#include "render/moments.h"
#include "render/text.h"
#include "render/tree_table.h"
#include "render/views.h"

namespace sonde::render {
namespace {

using analysis::Timeline;

void add_tree(Page& page, const analysis::Selection& selection, const Timeline& timeline,
              size_t chosen, const ViewOptions& options) {
    constexpr uint32_t usual_depth = 6;
    const analysis::Costs costs = analysis::live_at(selection, timeline, chosen);
    const bool is_number = options.at.find_first_not_of("0123456789") == options.at.npos;
    const std::string when =
        chosen == timeline.peak
            ? "the peak"
            : fmt::format(
                  "{}{} (as of {})", is_number ? "snapshot " : "", options.at,
                  format_moment(selection.profile().import.clock, timeline.points[chosen].time));
    page.line(
        {{fmt::format("{} at {}: {}", timeline.pool == profile::Pool::heap ? "Live" : "Mapped",
                      when, format_value(costs.measure.total, costs.measure)),
          Style::heading}});
    if (!analysis::find_detailed_steps(selection.profile())[timeline.points[chosen].steps]) {
        return page.paragraph({"  "},
                              "Massif kept no stacks for this snapshot. Choose a detailed one.");
    }
    const analysis::Origins origins(selection.profile());
    const size_t callers =
        std::min<size_t>(options.depth.value_or(usual_depth), analysis::max_inverted_depth - 1);
    add_tree_table(page, selection.profile(), costs,
                   {.inverted = true,
                    .threshold = options.threshold.value_or(default_tree_threshold),
                    .fold_self_calls = true,
                    .by_line = true,
                    .stops_at_main = true,
                    .depth = static_cast<uint32_t>(callers + 1),
                    .origins = &origins});
}

void add_snapshots(Page& page, const profile::Profile& profile, const Timeline& timeline,
                   size_t chosen) {
    const profile::Clock clock = analysis::clock_of(profile, timeline);
    const std::vector<bool> is_detailed = analysis::find_detailed_steps(profile);
    const bool is_heap = timeline.pool == profile::Pool::heap;
    const std::string about = timeline.measure.is_estimate ? "~" : "";
    std::vector<Row> rows;
    auto mark = timeline.marks.begin();
    for (const size_t index : timeline.snapshots) {
        const analysis::Snapshot& point = timeline.points[index];
        std::string note = index == timeline.peak ? "peak" : index == chosen ? "chosen" : "";
        if (note.empty() && profile.import.has_only_snapshots && point.useful != 0 &&
            is_detailed[point.steps]) {
            note = "detailed";
        }
        const auto first_mark = mark;
        while (mark != timeline.marks.end() && mark->time < point.time) ++mark;
        if (mark != first_mark) note += (note.empty() ? "after " : ", after ") + mark[-1].name;
        rows.push_back({{std::to_string(rows.size()), Style::faint},
                        {base::format_count(analysis::in_unit(clock, point.position))},
                        {about + base::format_count(point.total())},
                        {about + base::format_count(point.useful)},
                        {is_heap ? about + base::format_count(point.extra) : ""},
                        {timeline.options.stacks ? base::format_count(point.stacks) : "0"},
                        {point.resident == 0 ? "" : format_size(point.resident), Style::faint},
                        {note, index == timeline.peak ? Style::warning : Style::plain}});
    }
    page.line({{fmt::format("Snapshots: {}", rows.size()), Style::heading},
               {"  --at N shows one's tree", Style::faint}});
    std::vector<Column> layout;
    const std::string time_title = fmt::format("time({})", analysis::unit_of(clock));
    for (const char* title :
         {"n", time_title.c_str(), "total(B)", is_heap ? "useful(B)" : "mapped(B)", "extra(B)",
          "stacks(B)", "resident"}) {
        layout.push_back({title, Column::number});
    }
    layout.emplace_back();
    page.table(layout, std::move(rows));
}

}  // namespace

std::string timeline_view(const analysis::Selection& selection, const ViewOptions& options) {
    if (options.metric.empty() && analysis::has_only_machine_use(selection)) {
        Page page = open_page(selection, options, Notes::none);
        add_machine_use_table(page, selection);
        return page.text();
    }
    const Timeline timeline = analysis::timeline(selection, options.metric, options.timeline);
    const size_t chosen = analysis::find_point(selection, timeline, options.at);
    Page page = open_view(selection, timeline.measure, options);
    const profile::Profile& profile = selection.profile();
    const bool is_imported = !profile.import.format.empty();
    add_chart(page, timeline, analysis::clock_of(profile, timeline), chosen);
    page.gap();
    if (const auto residency = analysis::residency_of(selection, timeline.process)) {
        add_residency_table(page, selection, *residency);
    } else if (!is_imported) {
        page.paragraph({}, options.timeline.stacks
                               ? "Resident memory was not measured here, nor were the stacks."
                               : "Resident memory was not measured here.");
    }
    page.gap();
    add_tree(page, selection, timeline, chosen, options);
    page.gap();
    add_snapshots(page, profile, timeline, chosen);
    add_machine_use_table(page, selection);
    return page.text();
}

}  // namespace sonde::render
