#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "analysis/arithmetic.h"
#include "analysis/leaks.h"
#include "analysis/origins.h"
#include "analysis/processes.h"
#include "analysis/warnings.h"
#include "base/text.h"
#include "render/code_text.h"
#include "render/heading.h"
#include "render/memory_notes.h"
#include "render/run_notes.h"
#include "render/text.h"
#include "render/views.h"

namespace sonde::render {
namespace {

using analysis::Costs;
using analysis::OriginCost;
using analysis::Selection;
using analysis::share;

// By default a row needs this share of its table's first, so that a flat profile fills its tables.
constexpr double share_of_first = 0.02;
constexpr size_t most_warning_lines = 20;
constexpr size_t most_crash_lines = 18;
// A second table of CPU time is worth its room when this much of it is in libraries.
constexpr double library_share = 0.1;
// One of many callers in a library says little about a function.
constexpr double least_telling_caller = 0.25;
// Every program ends with a little that its runtime keeps.
constexpr double least_reachable_share = 0.01;

struct Section {
    std::string title;
    std::vector<Column> columns;
    std::vector<Row> rows;

    // With the gap before it, the title, and the columns' titles.
    size_t height() const { return 2 + (columns.front().title.empty() ? 0 : 1) + rows.size(); }
};

class Sections {
public:
    Sections(const Selection& selection, std::optional<double> threshold)
        : selection_(selection),
          profile_(selection.profile()),
          origins_(profile_),
          code_(origins_),
          threshold_(threshold) {}

    void add_overview() {
        if (selection_.total("cpu") > 0) add_metric("cpu", 12, 6);
        if (selection_.total("blocked") > 0) add_waits();
        for (const profile::Metric& metric : profile_.metrics) {
            const bool is_time =
                metric.name == "cpu" || metric.name == "blocked" || metric.name == "preempted";
            if (!is_time && selection_.total(metric.name) > 0) add_metric(metric.name, 6, 4);
        }
        add_heap("peak", 6);
        add_heap("mapped", 4);
        add_leaks(profile::LeakKind::definite, 5);
        add_leaks(profile::LeakKind::possible, 2);
        add_heap("allocations", 5);
        add_heap("temporary", 3);
        if (!selection_.scans().missing.empty()) {
            add_heap("unfreed", 3);
        } else if (share(selection_.total("reachable"), selection_.total("peak")) >=
                   least_reachable_share) {
            add_leaks(profile::LeakKind::reachable, 3);
        }
    }

    void add_metric(std::string_view metric, size_t most_functions, size_t most_origins) {
        const Costs costs = selection_.costs(metric);
        add_functions(costs, most_functions);
        if (worth_tracing(costs)) {
            add_origins("Your lines, with the library calls that they make", costs, most_origins,
                        /*only_own=*/true);
        }
    }

    void add_processes(std::string_view metric, size_t limit);

    // Rows go from the end of the longest table until all fit, and then whole tables do.
    void add_to(Page& page, size_t height) && {
        size_t needed = 0;
        for (const Section& section : sections_) needed += section.height();
        while (needed > height) {
            std::vector<Row>& rows = std::ranges::max_element(sections_, {}, [](auto& section) {
                                         return section.rows.size();
                                     })->rows;
            if (rows.size() > 1) {
                rows.pop_back();
                --needed;
            } else {
                needed -= sections_.back().height();
                sections_.pop_back();
            }
        }
        for (Section& section : sections_) {
            page.gap();
            page.line({{section.title, Style::heading}});
            page.table(section.columns, std::move(section.rows));
        }
    }

private:
    bool matters(int64_t value, int64_t first, const analysis::Measure& measure) const {
        return threshold_ ? share(value, measure.total) >= *threshold_
                          : share(value, first) >= share_of_first;
    }

    // Whether much of the cost is in libraries that the user's code called.
    bool worth_tracing(const Costs& costs) const {
        int64_t traced = 0;
        for (const analysis::Charge& charge : costs.charges) {
            const auto origin = origins_[charge.stack];
            if (origin.callee != analysis::Origins::none &&
                origins_.is_own(profile_.lines[origin.line].function)) {
                analysis::add(traced, charge.value);
            }
        }
        return share(traced, costs.measure.total) >= library_share;
    }

    // Such as "build_tree containers.cpp:18 (62%)". The line is given only where it is the user's.
    Cell origin_cell(const OriginCost& origin, int64_t whole) const {
        const bool is_own = origins_.is_own(origin.place.function);
        if (!is_own && share(origin.value, whole) < least_telling_caller) return {};
        const std::string name = code_.name(origin.place.function).text;
        const std::string part = unless_all(origin.value, whole);
        if (!is_own || origin.place.line == 0) {
            return {name + part, is_own ? Style::place : Style::faint};
        }
        const std::string place = code_.place(origin.place).text + part;
        return {name + ' ' + place, Style::place, place};
    }

    void add_functions(const Costs& costs, size_t limit) {
        Section section{describe_measure(selection_, costs.measure),
                        {{"self", Column::number},
                         {"total", Column::number},
                         {"function"},
                         {"hottest line"},
                         {"reached from", Column::precious}}};
        bool has_lines = false;
        const auto functions = analysis::hot_functions(origins_, costs, limit);
        for (const analysis::HotFunction& hot : functions) {
            if (!matters(hot.cost.self, functions.front().cost.self, costs.measure)) break;
            has_lines |= hot.hottest_line.line != 0;
            section.rows.push_back(
                {{format_share(hot.cost.self, costs.measure.total)},
                 {format_share(hot.cost.total, costs.measure.total), Style::faint},
                 code_.name(hot.cost.function),
                 code_.place(hot.hottest_line),
                 hot.origin ? origin_cell(*hot.origin, hot.cost.self) : Cell()});
        }
        if (!has_lines) section.columns[3].title = "module";
        sections_.push_back(std::move(section));
    }

    static Section origins_section(std::string title) {
        return {std::move(title),
                {{"", Column::number}, {"", Column::number}, {}, {"", Column::precious}, {}}};
    }

    Row origin_row(const OriginCost& origin, const analysis::Measure& measure) const {
        return {{format_share(origin.value, measure.total)},
                {format_value(origin.value, measure)},
                code_.name(origin.place.function),
                code_.place(origin.place),
                code_.via(origin)};
    }

    void add_origins(std::string title, const Costs& costs, size_t limit, bool only_own) {
        Section section = origins_section(std::move(title));
        const std::vector<OriginCost> top = analysis::top_origins(origins_, costs, limit);
        for (const OriginCost& origin : top) {
            if (!matters(origin.value, top.front().value, costs.measure)) break;
            if (only_own && !origins_.is_own(origin.place.function)) continue;
            section.rows.push_back(origin_row(origin, costs.measure));
        }
        if (!section.rows.empty()) sections_.push_back(std::move(section));
    }

    void add_leaks(profile::LeakKind kind, size_t limit) {
        if (selection_.scans().total(kind).blocks == 0) return;
        const analysis::Leaks leaks =
            analysis::leaks(selection_, origins_, kind, {.most_sources = limit, .most_stacks = 0});
        const analysis::Measure& measure = leaks.sources.measure();
        const auto& top = leaks.sources.top();
        Section section = origins_section(describe_leaks(selection_, leaks));
        for (size_t i = 0; i < top.size() && matters(top[i].value, top[0].value, measure); ++i) {
            Row& row = section.rows.emplace_back(origin_row(top[i], measure));
            const analysis::Leak& leak = leaks.rows[i];
            if (kind != profile::LeakKind::reachable || leak.keepers.empty()) continue;
            analysis::Keeper keeper = leak.keepers.front();
            if (!keeper.root) continue;
            keeper.block.reset();
            int64_t kept = 0;
            for (const analysis::Keeper& other : leak.keepers) {
                if (other.root == keeper.root) analysis::add(kept, other.amount.bytes);
            }
            row.back() = {"kept by " + code_.describe(keeper) + unless_all(kept, top[i].value),
                          Style::faint};
        }
        if (!section.rows.empty()) sections_.push_back(std::move(section));
    }

    // The innermost frame of a wait is its reason.
    void add_waits() {
        const Costs all = selection_.costs("blocked");
        std::map<profile::FrameId, Costs> by_reason;
        for (const analysis::Charge& charge : all.charges) {
            if (charge.stack == profile::StackId::empty) continue;
            const profile::Stack& stack = profile_.stacks[charge.stack];
            by_reason[stack.frame].charges.push_back({stack.caller, charge.thread, charge.value});
        }
        constexpr size_t limit = 8;
        std::multimap<int64_t, Row, std::greater<>> rows;
        for (const auto& [reason, costs] : by_reason) {
            for (const OriginCost& origin : analysis::top_origins(origins_, costs, limit)) {
                Row row = origin_row(origin, all.measure);
                row.insert(row.begin() + 2, code_.name(profile_.lines_of(reason).front().function));
                rows.emplace(origin.value, std::move(row));
            }
        }
        Section section = origins_section(describe_measure(selection_, all.measure));
        section.columns.insert(section.columns.begin() + 2, Column());
        for (auto& [value, row] : rows) {
            if (section.rows.size() < limit && matters(value, rows.begin()->first, all.measure))
                section.rows.push_back(std::move(row));
        }
        if (!section.rows.empty()) sections_.push_back(std::move(section));
    }

    void add_heap(std::string_view metric, size_t limit) {
        if (selection_.total(metric) <= 0) return;
        const Costs costs = selection_.costs(metric);
        add_origins(describe_measure(selection_, costs.measure), costs, limit, /*only_own=*/false);
    }

    const Selection& selection_;
    const profile::Profile& profile_;
    analysis::Origins origins_;
    CodeText code_;
    std::optional<double> threshold_;
    std::vector<Section> sections_;
};

void Sections::add_processes(std::string_view metric, size_t limit) {
    const std::vector<bool>& selected = selection_.tasks().processes;
    if (std::count(selected.begin(), selected.end(), true) < 2) return;
    // Ranked by the first of these that has any cost.
    std::vector<std::string_view> metrics = {"cpu", "peak", "allocations"};
    std::erase(metrics, metric);
    metrics.insert(metrics.begin(), metric);
    std::erase_if(metrics, [&](std::string_view name) { return selection_.total(name) <= 0; });
    if (metrics.empty()) return;

    Section section{"Processes", {{"pid", Column::number}}};
    std::vector<profile::ProcessId> ranked;
    for (const std::string_view name : metrics) {
        const Costs costs = selection_.costs(name);
        const auto rows = analysis::process_costs(selection_, costs);
        for (size_t i = 0; name == metrics.front() && i < std::min(limit, rows.size()); ++i) {
            if (rows[i].value <= 0) break;
            ranked.push_back(rows[i].process);
            section.rows.push_back({{std::to_string(profile_.processes[ranked.back()].pid)}});
        }
        section.columns.push_back({std::string(name), Column::number});
        for (size_t i = 0; i < ranked.size(); ++i) {
            const auto row = std::ranges::find(rows, ranked[i], &analysis::ProcessCost::process);
            const bool unseen = (name == "peak" || name == "allocations") &&
                                !profile_.processes[ranked[i]].heap_seen;
            section.rows[i].push_back({unseen ? "-" : format_value(row->value, costs.measure)});
        }
    }
    section.columns.push_back({"command"});
    for (size_t i = 0; i < ranked.size(); ++i) {
        const profile::Process& process = profile_.processes[ranked[i]];
        std::vector<std::string> words = process.command;
        if (!words.empty()) words.front() = std::string(base::file_name(words.front()));
        section.rows[i].push_back({words.empty() ? process.name : format_command(words)});
    }
    sections_.push_back(std::move(section));
}

void add_totals(Page& page, const Selection& selection) {
    const auto total = [&](std::string_view metric) {
        return format_value(selection.total(metric), selection.measure(metric));
    };
    if (const analysis::Measure* cpu = selection.find("cpu")) {
        std::string text = format_value(cpu->total, *cpu);
        const int64_t overhead = selection.profile().run.profiler_cpu;
        if (overhead > 0 && selection.filter().keeps_all())
            text += ", not counting " + format_value(overhead, *cpu) + " in Sonde's own code";
        page.line({{"CPU        ", Style::faint}, {text}});
    }
    if (selection.find("wall") && selection.find("preempted")) {
        page.line({{"Wall       ", Style::faint},
                   {fmt::format("{} in all threads: {} blocked, {} waiting for a CPU",
                                total("wall"), total("blocked"), total("preempted"))}});
    }
    if (const analysis::Measure* count = selection.find("allocations")) {
        page.line(
            {{"Heap       ", Style::faint},
             {fmt::format("{} at the peak, {} allocation{} of {} in all, {} not freed",
                          total("peak"), format_value(count->total, *count),
                          count->total == 1 ? "" : "s", total("allocated"), total("unfreed"))}});
    }
    if (selection.find("mapped")) {
        page.line(
            {{"Mapped     ", Style::faint}, {total("mapped") + " at the peak, resident or not"}});
    }
    add_leak_totals(page, selection);
    if (const auto residency = analysis::main_residency(selection)) {
        add_residency_line(page, selection, *residency);
    }
    add_machine_use_line(page, selection);
    add_heap_notes(page, selection);
    if (selection.measures().empty()) page.line({{"Nothing was measured."}});
}

void add_suggestions(Page& page, const Selection& selection, const std::string& source) {
    const std::string_view view = selection.total("definite") > 0       ? "leaks"
                                  : !selection.find("peak")             ? "tree"
                                  : selection.profile().run.is_attached ? "growth"
                                                                        : "timeline";
    page.gap();
    page.line({{"Next       ", Style::faint}, {"sonde export " + source + " -o flame.svg"}});
    page.line({{"           "}, {fmt::format("sonde report {} --view {}", source, view)}});
}

}  // namespace

std::string summary_view(const Selection& selection, const ViewOptions& options) {
    const std::string source = format_command(options.files);
    Page top(options.terminal);
    add_heading(top, selection, source);
    add_totals(top, selection);
    add_crashes(top, selection, most_crash_lines);

    // Warnings come last, where the eye is when the output ends.
    Page bottom(options.terminal);
    bottom.warnings(analysis::warnings(selection), most_warning_lines);
    if (options.suggest_commands && !selection.measures().empty()) {
        add_suggestions(bottom, selection, source);
    }

    Sections sections(selection, options.threshold);
    if (options.metric.empty()) {
        sections.add_overview();
    } else {
        sections.add_metric(options.metric, 25, 15);
    }
    sections.add_processes(options.metric, 5);
    std::move(sections).add_to(top, summary_height - top.line_count() - 1 - bottom.line_count());
    if (bottom.line_count() > 0) top.gap();
    return top.text() + bottom.text();
}

}  // namespace sonde::render
