#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "analysis/leaks.h"
#include "analysis/origins.h"
#include "analysis/warnings.h"
#include "render/advice_view.h"
#include "render/check/errors_view.h"
#include "render/count_text.h"
#include "render/file_list.h"
#include "render/heading.h"
#include "render/machine_use_text.h"
#include "render/memory_notes.h"
#include "render/run_notes.h"
#include "render/summary_tables.h"
#include "render/text.h"
#include "render/views.h"

namespace sonde::render {
namespace {

using analysis::Selection;

constexpr size_t most_warning_lines = 20;
constexpr size_t most_crash_lines = 18;

// What the tables need to be of any use. A crash and many warnings can leave less.
constexpr size_t least_table_lines = 16;

// The first metric's total heads its table.
void add_imported_totals(Page& page, const Selection& selection) {
    const auto& metrics = selection.profile().metrics;
    std::string text;
    for (const profile::Metric& metric : metrics) {
        const analysis::Measure& measure = selection.measure(metric.name);
        text += fmt::format("{}{} {}", text.empty() ? "" : ", ", measure.name,
                            format_value(measure.total, measure));
    }
    if (metrics.size() > 1 || (metrics.size() == 1 && selection.measures().front().total <= 0)) {
        page.paragraph({"Metrics    ", Style::faint}, text, 3);
    }
}

void add_totals(Page& page, const Selection& selection) {
    const bool is_import = !selection.profile().import.format.empty();
    const bool has_heap = has_heap_rows(selection.profile());
    if (is_import) add_imported_totals(page, selection);
    add_count_totals(page, selection);
    add_check_totals(page, selection);
    const auto total = [&](std::string_view metric) {
        return format_value(selection.total(metric), selection.measure(metric));
    };
    if (const analysis::Measure* cpu = selection.find("cpu"); cpu && !is_import) {
        std::string text = format_value(cpu->total, *cpu);
        const int64_t overhead = selection.profile().run.profiler_cpu;
        if (overhead > 0 && selection.filter().keeps_all())
            text += ", not counting " + format_value(overhead, *cpu) + " in Sonde's own code";
        page.line({{"CPU        ", Style::faint}, {text}});
    }
    if (!is_import && selection.find("blocked") && selection.find("preempted")) {
        page.line({{"Wall       ", Style::faint},
                   {fmt::format("{} in all threads: {} blocked, {} waiting for a CPU",
                                total("wall"), total("blocked"), total("preempted"))}});
    }
    if (const analysis::Measure* count = selection.find("allocations"); count && has_heap) {
        page.line(
            {{"Heap       ", Style::faint},
             {fmt::format("{} at the peak, {} allocation{} of {} in all, {} not freed",
                          total("peak"), format_value(count->total, *count),
                          count->total == 1 ? "" : "s", total("allocated"), total("unfreed"))}});
    } else if (has_heap) {
        page.line({{"Heap       ", Style::faint}, {total("peak") + " at the peak"}});
    }
    if (has_heap && selection.find("mapped")) {
        page.line(
            {{"Mapped     ", Style::faint}, {total("mapped") + " at the peak, resident or not"}});
    }
    add_leak_totals(page, selection);
    // The rest would be the checker's as much as the program's.
    if (selection.profile().run.is_checked) return;
    if (const auto residency = analysis::main_residency(selection)) {
        add_residency_line(page, selection, *residency);
    }
    add_machine_use_line(page, selection);
    add_heap_notes(page, selection);
    if (selection.measures().empty()) page.line({{"Nothing was measured."}});
}

void add_suggestions(Page& page, const Selection& selection, const std::string& source) {
    const std::string_view view = selection.total("errors") > 0         ? "errors"
                                  : selection.total("definite") > 0     ? "leaks"
                                  : selection.profile().run.is_counted  ? "flat"
                                  : !selection.find("peak")             ? "tree"
                                  : selection.profile().run.is_attached ? "growth"
                                                                        : "timeline";
    page.gap();
    page.line({{"Next       ", Style::faint}, {"sonde view " + source}});
    page.line({{"           "}, {"sonde export " + source + " -o flame.svg"}});
    page.line({{"           "}, {fmt::format("sonde report {} --view {}", source, view)}});
}

}  // namespace

std::string summary_view(const Selection& selection, const ViewOptions& options) {
    const std::string source = format_command(options.files);
    const analysis::Origins origins(selection.profile());
    Page top(options.terminal);
    add_heading(top, selection, describe_files(options.files));
    add_totals(top, selection);
    const bool leads_with_errors = selection.profile().run.is_checked && options.metric.empty();
    if (leads_with_errors) add_error_table(top, selection, origins);
    add_crashes(top, selection, most_crash_lines);
    if (options.metric.empty()) add_marked_parts(top, selection);

    // Warnings come last, where the eye is when the output ends.
    Page bottom(options.terminal);
    bottom.warnings(analysis::warnings(selection), most_warning_lines);
    if (options.suggest_commands && !selection.measures().empty()) {
        add_suggestions(bottom, selection, source);
    }

    const auto room = [&] {
        return summary_height -
               std::min(summary_height, top.line_count() + 1 + bottom.line_count());
    };
    if (options.metric.empty() && !leads_with_errors && room() > least_table_lines)
        add_top_advice(top, selection, origins);
    Page stack(options.terminal);
    if (leads_with_errors) {
        add_first_error(stack, selection, origins);
    } else {
        add_heaviest_stack(stack, origins, selection.costs(options.metric));
    }
    const size_t stack_lines = stack.line_count() + 1;
    const bool shows_stack = stack.line_count() > 0 && room() >= least_table_lines + stack_lines;

    Page tables(options.terminal);
    add_summary_tables(tables, selection, origins, options,
                       room() - (shows_stack ? stack_lines : 0));
    std::string text = top.text();
    for (const Page* part :
         leads_with_errors ? std::array{&stack, &tables} : std::array{&tables, &stack}) {
        if (part->line_count() > 0 && (part != &stack || shows_stack)) text += '\n' + part->text();
    }
    return bottom.line_count() > 0 ? text + '\n' + bottom.text() : text;
}

}  // namespace sonde::render
