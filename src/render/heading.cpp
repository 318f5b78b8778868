#include "render/heading.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <set>
#include <utility>

#include "analysis/arc_costs.h"
#include "analysis/arithmetic.h"
#include "analysis/warnings.h"
#include "base/text.h"
#include "render/check/errors_view.h"
#include "render/memory_notes.h"
#include "render/moments.h"
#include "render/text.h"

namespace sonde::render {
namespace {

std::string describe_ending(const profile::Profile& profile) {
    const auto length = [](profile::Time time) {
        return base::format_duration(static_cast<double>(time));
    };
    std::string duration = length(profile.run.duration - profile.run.begin);
    if (profile.run.paused != 0)
        duration += fmt::format(" ({} of it paused)", length(profile.run.paused));
    const auto& status = profile.run.status;
    if (!status) return duration + (profile.complete ? " recorded" : " recorded, unfinished");
    if (status->signal == 0) return fmt::format("{}, exit status {}", duration, status->code);
    return fmt::format("{}, ended by {}", duration, describe_signal(status->signal));
}

std::string describe_import(const profile::Profile& profile) {
    using Title = std::pair<std::string_view, std::string_view>;
    constexpr auto titles = std::to_array<Title>({{"cachegrind", "Cachegrind output"},
                                                  {"callgrind", "Callgrind output"},
                                                  {"folded", "folded stacks"},
                                                  {"gdb", "GDB backtraces"},
                                                  {"gmon", "gmon.out data"},
                                                  {"gprof", "gprof's text"},
                                                  {"heaptrack", "Heaptrack data"},
                                                  {"instruments", "a deep copy from Instruments"},
                                                  {"massif", "Massif output"},
                                                  {"perf-data", "perf's data"},
                                                  {"perf-script", "perf script's text"},
                                                  {"pprof", "a pprof profile"},
                                                  {"speedscope", "a speedscope profile"}});
    const auto title = std::ranges::find(titles, profile.import.format, &Title::first);
    std::string text = title == titles.end() ? profile.import.format : std::string(title->second);
    const profile::Time length = analysis::difference(profile.run.duration, profile.run.begin);
    if (length > 0 && profile.import.clock != profile::Clock::none) {
        text += ", " + format_moment(profile.import.clock, length);
    }
    return text + (profile.complete ? "" : ", cut short");
}

std::string describe_shape(const analysis::Shape& shape) {
    std::string text;
    const auto add_patterns = [&](std::string_view start, std::string_view between,
                                  const std::vector<std::string>& patterns) {
        for (const std::string& pattern : patterns) {
            text.append(std::exchange(start, between)).append(pattern);
        }
    };
    add_patterns(", only in ", " or ", shape.modules);
    add_patterns(", only through ", " or ", shape.focus);
    add_patterns(", not through ", " or ", shape.prune);
    add_patterns(", hiding ", " and ", shape.hide);
    if (shape.own_code) text += ", own code only";
    if (shape.fold_recursion) text += ", recursion folded";
    if (shape.by_thread) text += ", by thread";
    if (shape.group != analysis::Group::function) text += ", by " + row_noun(shape);
    return text;
}

// Such as " after 1.20 s, in app (123)".
std::string describe_peak(const analysis::Selection& selection, profile::Pool pool) {
    const profile::Profile& profile = selection.profile();
    const auto id = selection.peak_process(pool);
    if (!id) return "";
    const profile::Clock clock = profile.import.clock;
    return (clock == profile::Clock::none
                ? ""
                : " after " + format_moment(clock, selection.peak_of(*id, pool).time)) +
           in_process(profile, *id);
}

std::string describe_tasks(const analysis::Selection& selection) {
    const profile::Profile& profile = selection.profile();
    std::set<uint32_t> pids;
    std::set<uint32_t> tids;
    for (const profile::ProcessId id : profile.processes.ids()) {
        if (selection.tasks().processes[id]) pids.insert(profile.processes[id].pid);
    }
    for (const profile::ThreadId id : profile.threads.ids()) {
        if (selection.tasks().threads[id]) tids.insert(profile.threads[id].tid);
    }
    std::string text = describe_filter(selection);
    if (pids.size() > 1) text += fmt::format(", {} processes", pids.size());
    if (tids.size() > pids.size()) text += fmt::format(", {} threads", tids.size());
    return text;
}

Notes notes_for(std::string_view metric) {
    const auto is_among = [&](const auto& names) {
        return std::ranges::find(names, metric) != names.end();
    };
    if (metric == "unfreed" || is_among(analysis::leak_metrics)) return Notes::leaks;
    constexpr std::array<std::string_view, 5> others = {"peak", "allocations", "allocated",
                                                        "temporary", "mapped"};
    return is_among(others) ? Notes::heap : Notes::none;
}

}  // namespace

std::string describe_filter(const analysis::Selection& selection) {
    const analysis::Filter& filter = selection.filter();
    std::string text;
    if (!filter.process.empty()) text += ", only process " + filter.process;
    if (!filter.thread.empty()) text += ", only thread " + filter.thread;
    const analysis::Window& window = selection.window();
    const profile::Clock clock = selection.profile().import.clock;
    if (window.has_start()) text += ", from " + format_moment(clock, window.from);
    if (window.has_end())
        text += (window.has_start() ? " to " : ", up to ") + format_moment(clock, window.to);
    return text + describe_shape(filter.shape);
}

std::string describe_signal(int signal) {
    const char* name = sigabbrev_np(signal);
    return name ? fmt::format("SIG{}", name) : fmt::format("signal {}", signal);
}

std::string describe_process(const profile::Profile& profile, profile::ProcessId process) {
    return fmt::format("{} ({})", profile.processes[process].name, profile.processes[process].pid);
}

std::string in_process(const profile::Profile& profile, profile::ProcessId process) {
    return profile.processes.size() > 1 ? ", in " + describe_process(profile, process) : "";
}

std::string describe_run(const profile::Profile& profile) {
    return profile.import.format.empty() ? describe_ending(profile) : describe_import(profile);
}

std::string label_of(std::string_view metric) {
    using Label = std::pair<std::string_view, std::string_view>;
    constexpr auto labels = std::to_array<Label>({{"cpu", "CPU time"},
                                                  {"samples", "Samples"},
                                                  {"wall", "Wall-clock time"},
                                                  {"blocked", "Blocked"},
                                                  {"preempted", "Waiting for a CPU"},
                                                  {"peak", "Heap at its peak"},
                                                  {"allocations", "Allocations"},
                                                  {"allocated", "Allocated in all"},
                                                  {"temporary", "Temporary allocations"},
                                                  {"unfreed", "Not freed"},
                                                  {"mapped", "Mapped at the peak"},
                                                  {"definite", "Definitely lost"},
                                                  {"indirect", "Indirectly lost"},
                                                  {"possible", "Possibly lost"},
                                                  {"reachable", "Still reachable"},
                                                  {"instructions", "Instructions"},
                                                  {"calls", "Calls"},
                                                  {"I1mr", "I1 misses (I1mr)"},
                                                  {"ILmr", "LL instruction misses (ILmr)"},
                                                  {"Dr", "Data reads (Dr)"},
                                                  {"D1mr", "D1 read misses (D1mr)"},
                                                  {"DLmr", "LL read misses (DLmr)"},
                                                  {"Dw", "Data writes (Dw)"},
                                                  {"D1mw", "D1 write misses (D1mw)"},
                                                  {"DLmw", "LL write misses (DLmw)"},
                                                  {"Bc", "Conditional branches (Bc)"},
                                                  {"Bcm", "Mispredictions (Bcm)"},
                                                  {"Bi", "Indirect branches (Bi)"},
                                                  {"Bim", "Indirect mispredictions (Bim)"},
                                                  {"elapsed", "Elapsed time"},
                                                  {"application", "Application time"},
                                                  {"errors", "Errors"},
                                                  {"hits", "Hits"}});
    const auto found = std::ranges::find(labels, metric, &Label::first);
    return std::string(found != labels.end() ? found->second : metric);
}

void add_heading(Page& page, const analysis::Selection& selection, const std::string& source) {
    const profile::Profile& profile = selection.profile();
    const std::vector<std::string>& words = profile.run.command;
    const bool is_import = !profile.import.format.empty();
    if (!is_import || !words.empty()) {
        // Other tools give the command as one line.
        const bool is_line = is_import && words.size() == 1;
        page.line({{"Command    ", Style::faint},
                   {is_line ? words.front() : format_command(words), Style::heading}});
    }
    const Cell label{is_import ? "File       " : "Recording  ", Style::faint};
    const std::string facts = describe_run(profile) + describe_tasks(selection);
    // A long path is cut before the filters are.
    constexpr size_t least_source_width = 30;
    const size_t taken = std::min(page.width(), label.text.size() + facts.size() + 2);
    const size_t room = std::max(page.width() - taken, least_source_width);
    page.paragraph(label, elide(printable(source), room) + ": " + facts, 2);
}

std::string row_noun(const analysis::Shape& shape) {
    constexpr std::array<const char*, 4> nouns = {"function", "line", "file", "module"};
    return nouns[static_cast<size_t>(shape.group)];
}

bool has_totals(const profile::Profile& profile, const analysis::Measure& measure) {
    return profile.import.callers != profile::Callers::arcs ||
           (!profile.arcs.empty() && measure.name != "calls");
}

bool has_shared_totals(const profile::Profile& profile, const analysis::Measure& measure) {
    return profile.import.callers == profile::Callers::arcs && has_totals(profile, measure) &&
           analysis::is_shared_by_calls(profile, measure.name);
}

std::string describe_measure(const analysis::Selection& selection,
                             const analysis::Measure& measure) {
    const profile::Profile& profile = selection.profile();
    std::string total = format_value(measure.total, measure);
    const bool shows_unit = measure.unit == "ns" || measure.unit == "bytes";
    if (!shows_unit && !measure.unit.empty() && measure.unit != "count" &&
        measure.unit != measure.name) {
        total += ' ' + measure.unit;
    }
    if (measure.is_estimate) total += " (estimated)";
    if (profile.run.is_counted) {
        const std::vector<std::string>& only = profile.run.only;
        return fmt::format("{}: {}{}{}", label_of(measure.name), total,
                           only.empty() ? "" : ", only inside ", fmt::join(only, " or "));
    }
    if (measure.name == "cpu") {
        const int64_t samples = selection.total("samples");
        const auto metric = std::ranges::find(profile.metrics, "cpu", &profile::Metric::name);
        if (!profile.import.format.empty() && (samples <= 0 || !metric->is_sampled)) {
            return "CPU time: " + total;
        }
        return fmt::format("CPU time: {} in {} sample{}", total, base::format_count(samples),
                           samples == 1 ? "" : "s");
    }
    if (measure.name == "peak" || measure.name == "mapped") {
        const bool is_heap = measure.name == "peak";
        const profile::Pool pool = is_heap ? profile::Pool::heap : profile::Pool::pages;
        return (is_heap ? "Heap at its peak: " : "Mapped pages at their peak: ") + total +
               describe_peak(selection, pool);
    }
    using Title = std::pair<std::string_view, std::string_view>;
    for (const auto& [name, title] :
         {Title("allocations", "Allocations"), Title("allocated", "Allocated in all"),
          Title("temporary", "Temporary allocations, freed at once"), Title("blocked", "Blocked"),
          Title("wall", "Wall-clock time, in all threads"),
          Title("unfreed", "Not freed by the end"), Title("definite", "Definitely lost"),
          Title("indirect", "Indirectly lost, held only by lost blocks"),
          Title("possible", "Possibly lost, held only by pointers into the middle"),
          Title("reachable", "Still reachable"), Title("errors", "Errors")}) {
        if (measure.name == name) return fmt::format("{}: {}", title, total);
    }
    return fmt::format("{}: {}", measure.name, total);
}

std::string describe_leaks(const analysis::Selection& selection, const analysis::Leaks& leaks) {
    const analysis::Measure& measure = leaks.sources.measure();
    if (leaks.kind != profile::LeakKind::definite || selection.total("indirect") == 0) {
        return describe_measure(selection, measure);
    }
    return "Definitely lost, with the blocks that they hold: " + format_size(measure.total);
}

Page open_page(const analysis::Selection& selection, const ViewOptions& options, Notes notes) {
    Page page(options.terminal);
    add_heading(page, selection, format_command(options.files));
    if (notes >= Notes::errors) add_check_totals(page, selection);
    if (notes >= Notes::leaks) add_leak_totals(page, selection);
    if (notes >= Notes::heap) add_heap_notes(page, selection);
    page.gap();
    page.warnings(analysis::warnings(selection));
    page.gap();
    return page;
}

Page open_view(const analysis::Selection& selection, const analysis::Measure& measure,
               const ViewOptions& options) {
    Page page = open_page(selection, options, notes_for(measure.name));
    page.line({{selection.measures().empty() ? "Nothing was measured."
                                             : describe_measure(selection, measure),
                Style::heading}});
    return page;
}

}  // namespace sonde::render
