#include "render/export/csv.h"

#include <fmt/format.h>

#include "analysis/clock.h"
#include "analysis/counts/call_figures.h"
#include "analysis/functions.h"
#include "analysis/histograms.h"
#include "analysis/imported_heap.h"
#include "analysis/machine_use.h"
#include "base/text.h"
#include "render/text.h"

namespace sonde::render {
namespace {

using analysis::Selection;

// The columns function, file and line.
std::string place_cells(const profile::Profile& profile, const profile::SourceLine& line) {
    return fmt::format("{},{},{}", csv_text(profile.functions[line.function].name),
                       csv_text(profile.files[line.file]), line.line);
}

// A table of estimates says so in a last column, since the file travels without its notes.
class Sheet {
public:
    Sheet(const std::string& titles, bool is_estimate)
        : text_(titles + (is_estimate ? ",estimated\r\n" : "\r\n")),
          ending_(is_estimate ? ",yes\r\n" : "\r\n") {}

    void add(const std::string& cells) { text_.append(cells).append(ending_); }
    std::string take() { return std::move(text_); }

private:
    std::string text_;
    std::string_view ending_;
};

std::string machine_use_csv(const Selection& selection) {
    Sheet sheet(
        "time_ms,user_ms,system_ms,resident,minor_faults,major_faults,waits,preemptions,read,"
        "written",
        false);
    const auto in_ms = [](int64_t time) { return format_exact(time, 6); };
    for (const profile::Usage& use : analysis::machine_use_over_time(selection)) {
        sheet.add(fmt::format("{},{},{},{},{},{},{},{},{},{}", in_ms(use.time),
                              in_ms(use.user_time), in_ms(use.system_time),
                              use.resident_anonymous + use.resident_files, use.minor_faults,
                              use.major_faults, use.voluntary_switches, use.involuntary_switches,
                              use.bytes_read, use.bytes_written));
    }
    return sheet.take();
}

}  // namespace

std::string csv_text(std::string_view bytes) {
    const std::string text = printable(bytes);
    const size_t first = text.find_first_not_of(' ');
    if (first == text.npos) return "";
    std::string cell = std::string_view("=+-@").find(text[first]) == text.npos ? "\"" : "\"'";
    for (const char byte : text) cell.append(byte == '"' ? 2 : 1, byte);
    return cell + '"';
}

std::string flat_csv(const Selection& selection, const ViewOptions& options) {
    const profile::Profile& profile = selection.profile();
    const analysis::Costs costs = selection.costs(options.metric);
    base::Table<profile::FunctionId, int64_t> calls;
    if (profile.run.is_counted) calls = analysis::calls_by_function(selection);
    const auto durations = analysis::call_durations(selection);
    Sheet sheet(
        fmt::format("function,file,line,module,self,total{}{}", calls.empty() ? "" : ",calls",
                    durations.empty() ? "" : ",min_ns,mean_ns,max_ns"),
        costs.measure.is_estimate);
    const auto call_cells = [&](profile::FunctionId id) {
        std::string count = calls.empty() ? "" : fmt::format(",{}", calls[id]);
        if (durations.empty()) return count;
        const analysis::CallDuration& each = durations[id];
        if (each.returns == 0) return count + ",,,";
        return fmt::format("{},{:.3f},{:.3f},{:.3f}", count, each.shortest, each.mean,
                           each.longest);
    };
    std::vector<analysis::FunctionCost> rows = analysis::function_costs(profile, costs);
    rows.resize(std::min(rows.size(), options.limit.value_or(SIZE_MAX)));
    for (const analysis::FunctionCost& row : rows) {
        const profile::Function& function = profile.functions[row.function];
        sheet.add(fmt::format(
            "{},{},{},{}{}", place_cells(profile, {row.function, function.file, function.line}),
            csv_text(base::file_name(profile.modules[function.module].path)),
            format_exact(row.self, costs.measure.decimals),
            format_exact(row.total, costs.measure.decimals), call_cells(row.function)));
    }
    return sheet.take();
}

std::string sizes_csv(const Selection& selection, const ViewOptions& options) {
    constexpr size_t usual_sites = 3;
    const analysis::Sizes sizes =
        analysis::sizes(selection, analysis::Origins(selection.profile()), options.metric,
                        options.limit.value_or(usual_sites));
    size_t sites = 0;
    for (const auto& bucket : sizes.buckets) sites = std::max(sites, bucket.sites.size());
    std::string titles = "smallest,largest,allocations,allocated,peak";
    for (size_t i = 1; i <= sites; ++i) {
        titles += fmt::format(",function_{0},file_{0},line_{0},{1}_{0}", i, sizes.ranking.name);
    }
    Sheet sheet(titles, sizes.ranking.is_estimate);
    for (const analysis::SizeBucket& bucket : sizes.buckets) {
        std::string cells = fmt::format("{},{},{},{},{}", bucket.smallest, bucket.largest,
                                        bucket.allocations, bucket.allocated, bucket.at_peak);
        for (const analysis::OriginCost& site : bucket.sites) {
            cells +=
                fmt::format(",{},{}", place_cells(selection.profile(), site.place), site.value);
        }
        sheet.add(cells.append(4 * (sites - bucket.sites.size()), ','));
    }
    return sheet.take();
}

std::string lifetimes_csv(const Selection& selection, const ViewOptions& options) {
    const analysis::Origins origins(selection.profile());
    const auto lifetimes = analysis::lifetimes(selection, origins, options.metric,
                                               {.most_sources = options.limit.value_or(SIZE_MAX),
                                                .threshold = options.threshold.value_or(0),
                                                .most_stacks = 0});
    std::string titles = "function,file,line,allocations,allocated";
    for (size_t i = 0; i < profile::lifetime_classes; ++i) titles += ",lived" + lifetime_label(i);
    Sheet sheet(titles + ",alive_blocks,alive_bytes", lifetimes.sources.measure().is_estimate);
    for (size_t i = 0; i < lifetimes.rows.size(); ++i) {
        const analysis::Lifetime& row = lifetimes.rows[i];
        sheet.add(fmt::format("{},{},{},{},{},{}",
                              place_cells(selection.profile(), lifetimes.sources.top()[i].place),
                              row.allocations, row.allocated, fmt::join(row.freed, ","),
                              row.alive.blocks, row.alive.bytes));
    }
    return sheet.take();
}

std::string timeline_csv(const Selection& selection, const ViewOptions& options) {
    if (options.metric.empty() && analysis::has_only_machine_use(selection)) {
        return machine_use_csv(selection);
    }
    const auto timeline = analysis::timeline(selection, options.metric, options.timeline);
    const profile::Clock clock = analysis::clock_of(selection.profile(), timeline);
    Sheet sheet(fmt::format("time_{},total,useful,extra,stacks,resident", analysis::unit_of(clock)),
                timeline.measure.is_estimate);
    for (const analysis::Snapshot& point : timeline.points) {
        sheet.add(
            fmt::format("{},{},{},{},{},{}",
                        format_exact(point.position, clock == profile::Clock::nanoseconds ? 6 : 0),
                        point.total(), point.useful, point.extra, point.stacks,
                        point.resident == 0 ? "" : std::to_string(point.resident)));
    }
    return sheet.take();
}

}  // namespace sonde::render
