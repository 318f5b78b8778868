#include "render/heading.h"

#include <fmt/core.h>

#include <cstring>
#include <set>

#include "analysis/warnings.h"
#include "base/text.h"
#include "render/text.h"

namespace sonde::render {
namespace {

std::string describe_ending(const profile::Profile& profile) {
    const std::string duration = base::format_duration(static_cast<double>(profile.run.duration));
    const auto& status = profile.run.status;
    if (!status) return duration + (profile.complete ? " recorded" : " recorded, unfinished");
    if (status->signal == 0) return fmt::format("{}, exit status {}", duration, status->code);
    const char* name = sigabbrev_np(status->signal);
    return name ? fmt::format("{}, ended by SIG{}", duration, name)
                : fmt::format("{}, ended by signal {}", duration, status->signal);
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
    std::string text;
    const analysis::Filter& filter = selection.filter();
    if (!filter.process.empty()) text += ", only process " + filter.process;
    if (!filter.thread.empty()) text += ", only thread " + filter.thread;
    if (pids.size() > 1) text += fmt::format(", {} processes", pids.size());
    if (tids.size() > pids.size()) text += fmt::format(", {} threads", tids.size());
    return text;
}

}  // namespace

void add_heading(Page& page, const analysis::Selection& selection, const std::string& source) {
    const profile::Profile& profile = selection.profile();
    page.line(
        {{"Command    ", Style::faint}, {format_command(profile.run.command), Style::heading}});
    page.line({{"Recording  ", Style::faint},
               {source + ": " + describe_ending(profile) + describe_tasks(selection)}});
}

std::string describe_measure(const analysis::Selection& selection,
                             const analysis::Measure& measure) {
    const std::string total = format_value(measure.total, measure);
    if (measure.name == "cpu") {
        const int64_t samples = selection.total("samples");
        return fmt::format("CPU time: {} in {} sample{}", total, base::format_count(samples),
                           samples == 1 ? "" : "s");
    }
    if (const auto id = selection.peak_process(); id && measure.name == "peak") {
        const profile::Profile& profile = selection.profile();
        const profile::Process& process = profile.processes[*id];
        return fmt::format("Heap at its peak: {} after {}{}", total,
                           base::format_duration(static_cast<double>(selection.peak_of(*id).time)),
                           profile.processes.size() > 1
                               ? fmt::format(", in {} ({})", process.name, process.pid)
                               : "");
    }
    if (measure.name == "allocations") return "Allocations: " + total;
    if (measure.name == "allocated") return "Allocated in all: " + total;
    if (measure.name == "temporary") return "Temporary allocations, freed at once: " + total;
    if (measure.name == "unfreed") return "Not freed by the end: " + total;
    return fmt::format("{}: {}", measure.name, total);
}

Page open_view(const analysis::Selection& selection, const analysis::Measure& measure,
               const ViewOptions& options) {
    Page page(options.terminal);
    add_heading(page, selection, format_command(options.files));
    page.gap();
    page.warnings(analysis::warnings(selection));
    page.gap();
    page.line({{selection.measures().empty() ? "Nothing was measured."
                                             : describe_measure(selection, measure),
                Style::heading}});
    return page;
}

}  // namespace sonde::render
