#include "render/summary_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/arithmetic.h"
#include "analysis/counts/call_figures.h"
#include "analysis/leaks.h"
#include "analysis/processes.h"
#include "base/text.h"
#include "render/code_text.h"
#include "render/count_text.h"
#include "render/heading.h"
#include "render/memory_notes.h"
#include "render/metric_text.h"
#include "render/text.h"

namespace sonde::render {
namespace {

using analysis::Costs;
using analysis::OriginCost;
using analysis::Selection;
using analysis::share;

// By default a row needs this share of its table's first, so that a flat profile fills its tables.
constexpr double share_of_first = 0.02;
// A second table of CPU time is worth its room when this much of it is in libraries.
constexpr double library_share = 0.1;
// One of many callers in a library says little about a function.
constexpr double least_telling_caller = 0.25;
// Every program ends with a little that its runtime keeps.
constexpr double least_reachable_share = 0.01;
// A file from Cachegrind has thirteen.
constexpr size_t most_other_metrics = 3;

struct Section {
    std::string title;
    std::vector<Column> columns;
    std::vector<Row> rows;

    // With the gap before it, the title, and the columns' titles.
    size_t height() const { return 2 + (columns.front().title.empty() ? 0 : 1) + rows.size(); }
};

class Sections {
public:
    Sections(const Selection& selection, const analysis::Origins& origins,
             std::optional<double> threshold)
        : selection_(selection),
          profile_(selection.profile()),
          origins_(origins),
          code_(origins_),
          threshold_(threshold) {
        if (profile_.run.is_counted) calls_ = analysis::calls_by_function(selection);
    }

    void add_overview() {
        if (profile_.run.is_counted) {
            add_counted_metrics();
        } else if (profile_.run.is_checked) {
            add_leaks(profile::LeakKind::definite, 8);
            add_leaks(profile::LeakKind::possible, 3);
        } else if (profile_.import.format.empty()) {
            add_recorded_metrics();
        } else {
            add_imported_metrics();
        }
        if (has_heap_rows(profile_)) add_memory();
    }

    void add_imported_metrics() {
        size_t count = 0;
        for (const profile::Metric& metric : profile_.metrics) {
            // Beside CPU time, the samples tell the same story.
            const bool is_twin = count > 0 && metric.name == "samples" && selection_.find("cpu");
            if (is_twin || selection_.total(metric.name) == 0) continue;
            add_metric(metric.name, count == 0 ? 15 : 5, count == 0 ? 6 : 0);
            if (++count > most_other_metrics) break;
        }
    }

    void add_recorded_metrics() {
        if (selection_.total("cpu") > 0) add_metric("cpu", 12, 6);
        if (selection_.total("blocked") > 0) add_waits();
        for (const profile::Metric& metric : profile_.metrics) {
            const bool is_time =
                metric.name == "cpu" || metric.name == "blocked" || metric.name == "preempted";
            if (!is_time && selection_.total(metric.name) > 0) add_metric(metric.name, 6, 4);
        }
    }

    // Of the misses that tell one story, only the most numerous get a table.
    void add_counted_metrics() {
        const auto add_largest = [&](std::initializer_list<std::string_view> metrics,
                                     size_t most_functions, size_t most_origins = 0) {
            const std::string_view metric = *std::ranges::max_element(
                metrics, {}, [&](std::string_view name) { return selection_.total(name); });
            if (selection_.total(metric) > 0) add_metric(metric, most_functions, most_origins);
        };
        add_largest({"instructions"}, 12, 6);
        add_largest({"elapsed"}, 8);
        add_largest({"D1mr", "D1mw", "I1mr"}, 5);
        add_largest({"DLmr", "DLmw", "ILmr"}, 3);
        add_largest({"Bcm", "Bim"}, 4);
        if (sections_.size() <= 2) add_largest({"calls"}, 5);
    }

    void add_memory() {
        add_heap("peak", selection_.find("allocations") ? 6 : 15);
        add_heap("mapped", 4);
        add_leaks(profile::LeakKind::definite, 5);
        add_leaks(profile::LeakKind::possible, 2);
        add_heap("allocations", 5);
        add_heap("temporary", 3);
        if (!selection_.scans().missing.empty() || !profile_.import.format.empty()) {
            add_heap("unfreed", 3);
        } else if (share(selection_.total("reachable"), selection_.total("peak")) >=
                   least_reachable_share) {
            add_leaks(profile::LeakKind::reachable, 3);
        }
    }

    void add_metric(std::string_view metric, size_t most_functions, size_t most_origins) {
        const Costs costs = selection_.costs(metric);
        add_functions(costs, most_functions);
        if (most_origins > 0 && (worth_tracing(costs) || costs.is_by_instruction() ||
                                 analysis::has_measured_arcs(profile_, costs.measure))) {
            std::string title = "Your lines, with the library calls that they make";
            if (costs.placement == analysis::Placement::scaled) title += " (estimated)";
            add_origins(std::move(title), costs, most_origins, /*only_own=*/true);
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
        return threshold_ ? std::abs(share(value, measure.total)) >= *threshold_
                          : std::abs(share(value, first)) >= share_of_first;
    }

    // A group's name is its place.
    bool is_grouped() const { return selection_.filter().shape.group != analysis::Group::function; }
    Cell place_cell(const profile::SourceLine& line) const {
        return is_grouped() ? Cell() : code_.place(line);
    }

    bool is_own(const profile::SourceLine& line) const {
        return origins_.is_own(line.function) || origins_.is_hosted(line);
    }

    Cell calls_cell(profile::FunctionId function) const {
        return {calls_.empty() || calls_[function] == 0 ? ""
                                                        : base::format_count(calls_[function])};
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
        const bool is_own = this->is_own(origin.place);
        if (!is_own && share(origin.value, whole) < least_telling_caller) return {};
        const std::string name = code_.name(origin.place.function).text;
        const std::string part = unless_all(origin.value, whole);
        if (!is_own || origin.place.line == 0 || is_grouped()) {
            return {name + part, is_own ? Style::place : Style::faint};
        }
        const std::string place = code_.place(origin.place).text + part;
        return {name + ' ' + place, Style::place, place};
    }

    void add_functions(const Costs& costs, size_t limit) {
        Section section{describe_measure(selection_, costs.measure),
                        {{"self", Column::number},
                         {"total", Column::number},
                         {"calls", Column::number},
                         {row_noun(selection_.filter().shape)},
                         {"hottest line"},
                         {"reached from", Column::precious}}};
        if (has_shared_totals(profile_, costs.measure)) {
            section.title += ", with totals estimated from call counts";
        }
        bool has_lines = false;
        bool has_files = false;
        const auto functions = analysis::hot_functions(origins_, costs, limit);
        for (const analysis::HotFunction& hot : functions) {
            if (!matters(hot.cost.self, functions.front().cost.self, costs.measure)) break;
            has_lines |= hot.hottest_line.line != 0;
            has_files |= hot.hottest_line.file != profile::FileId::unknown;
            section.rows.push_back({{format_share(hot.cost.self, costs.measure.total)},
                                    {has_totals(profile_, costs.measure)
                                         ? format_share(hot.cost.total, costs.measure.total)
                                         : "",
                                     Style::faint},
                                    calls_cell(hot.cost.function),
                                    code_.name(hot.cost.function),
                                    place_cell(hot.hottest_line),
                                    hot.origin ? origin_cell(*hot.origin, hot.cost.self) : Cell()});
        }
        if (!has_lines) section.columns[4].title = has_files ? "file" : "module";
        if (!section.rows.empty()) sections_.push_back(std::move(section));
    }

    static Section origins_section(std::string title) {
        return {std::move(title),
                {{"", Column::number}, {"", Column::number}, {}, {"", Column::precious}, {}}};
    }

    Row origin_row(const OriginCost& origin, const analysis::Measure& measure) const {
        return {{format_share(origin.value, measure.total)},
                {format_value(origin.value, measure)},
                code_.name(origin.place.function),
                place_cell(origin.place),
                code_.via(origin)};
    }

    void add_origins(std::string title, const Costs& costs, size_t limit, bool only_own) {
        Section section = origins_section(std::move(title));
        const std::vector<OriginCost> top = analysis::top_lines(origins_, costs, limit);
        for (const OriginCost& origin : top) {
            if (!matters(origin.value, top.front().value, costs.measure)) break;
            if (only_own && !is_own(origin.place)) continue;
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
    const analysis::Origins& origins_;
    CodeText code_;
    std::optional<double> threshold_;
    base::Table<profile::FunctionId, int64_t> calls_;
    std::vector<Section> sections_;
};

void Sections::add_processes(std::string_view metric, size_t limit) {
    const std::vector<bool>& selected = selection_.tasks().processes;
    if (std::count(selected.begin(), selected.end(), true) < 2) return;
    // Ranked by the first of these that has any cost.
    std::vector<std::string_view> metrics = {"cpu", "peak", "allocations"};
    if (profile_.run.is_checked) metrics = {"errors", "definite"};
    if (metric.empty() && profile_.run.is_checked) metric = "errors";
    if (metric.empty() && !selection_.measures().empty())
        metric = selection_.measures().front().name;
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
            const profile::Process& process = profile_.processes[ranked.back()];
            section.rows.push_back({{process.pooled != 0 ? fmt::format("{} pooled", process.pooled)
                                                         : std::to_string(process.pid)}});
        }
        section.columns.push_back({std::string(name), Column::number});
        for (size_t i = 0; i < ranked.size(); ++i) {
            const auto row = std::ranges::find(rows, ranked[i], &analysis::ProcessCost::process);
            const profile::Process& process = profile_.processes[ranked[i]];
            const bool unseen = ((name == "peak" || name == "allocations") && !process.heap_seen) ||
                                (name == "peak" && process.pooled != 0);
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

}  // namespace

void add_summary_tables(Page& page, const Selection& selection, const analysis::Origins& origins,
                        const ViewOptions& options, size_t height) {
    Sections sections(selection, origins, options.threshold);
    if (options.metric.empty()) {
        sections.add_overview();
    } else {
        sections.add_metric(options.metric, 25, 15);
    }
    sections.add_processes(options.metric, 5);
    std::move(sections).add_to(page, height);
}

}  // namespace sonde::render
