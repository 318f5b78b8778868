#include "render/heading.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <set>
#include <utility>

#include "analysis/arithmetic.h"
#include "analysis/warnings.h"
#include "base/text.h"
#include "render/check/errors_view.h"
#include "render/file_list.h"
#include "render/memory_notes.h"
#include "render/metric_text.h"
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

std::string describe_tasks(const analysis::Selection& selection) {
    const profile::Profile& profile = selection.profile();
    std::set<uint32_t> pids;
    std::set<uint32_t> tids;
    int64_t images = 0;
    bool is_pooled = false;
    for (const profile::ProcessId id : profile.processes.ids()) {
        if (!selection.tasks().processes[id]) continue;
        const profile::Process& process = profile.processes[id];
        pids.insert(process.pid);
        is_pooled |= process.pooled != 0;
        if (process.ending != profile::Ending::exec) images += std::max(process.pooled, 1U);
    }
    for (const profile::ThreadId id : profile.threads.ids()) {
        if (selection.tasks().threads[id]) tids.insert(profile.threads[id].tid);
    }
    std::string text = describe_filter(selection);
    if (is_pooled)
        return text + (images > 1 ? ", " + base::format_count(images) + " processes" : "");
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
    const profile::Process& row = profile.processes[process];
    if (row.pooled != 0) return fmt::format("{} ({} pooled)", row.name, row.pooled);
    return fmt::format("{} ({})", row.name, row.pid);
}

std::string in_process(const profile::Profile& profile, profile::ProcessId process) {
    return profile.processes.size() > 1 ? ", in " + describe_process(profile, process) : "";
}

std::string describe_run(const profile::Profile& profile) {
    return profile.import.format.empty() ? describe_ending(profile) : describe_import(profile);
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

Page open_page(const analysis::Selection& selection, const ViewOptions& options, Notes notes) {
    Page page(options.terminal);
    add_heading(page, selection, describe_files(options.files));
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
