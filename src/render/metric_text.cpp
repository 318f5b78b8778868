#include "render/metric_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "analysis/arc_costs.h"
#include "base/text.h"
#include "render/heading.h"
#include "render/moments.h"
#include "render/text.h"

namespace sonde::render {
namespace {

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

}  // namespace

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

bool has_totals(const profile::Profile& profile, const analysis::Measure& measure) {
    return profile.import.callers != profile::Callers::arcs ||
           (!profile.arcs.empty() && measure.name != "calls");
}

bool has_shared_totals(const profile::Profile& profile, const analysis::Measure& measure) {
    return profile.import.callers == profile::Callers::arcs && has_totals(profile, measure) &&
           analysis::is_shared_by_calls(profile, measure.name);
}

}  // namespace sonde::render
