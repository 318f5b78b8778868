#include "push/requests.h"

#include <fmt/core.h>

#include <algorithm>
#include <protozero/pbf_builder.hpp>

#include "analysis/arithmetic.h"
#include "analysis/selection.h"
#include "push/digest.h"
#include "render/export/pprof.h"

namespace sonde::push {
namespace {

using analysis::Selection;
using render::PprofTable;

// The field numbers of Pyroscope's push.proto and types.proto.
enum class RequestField : uint32_t { series = 1 };
enum class SeriesField : uint32_t { labels = 1, samples = 2 };
enum class LabelField : uint32_t { name = 1, value = 2 };
enum class SampleField : uint32_t { raw_profile = 1, id = 2 };

// By default Pyroscope refuses over 16,000 stacks. Its limit on bytes is 4 MiB, but its rate
// limiter lets no more than 2 MiB through at once.
constexpr render::PprofLimits server_limits{.stacks = 16'000, .bytes = 3 << 19};

void add_column(PprofTable& table, size_t column, const analysis::Costs& costs) {
    for (const analysis::Charge& charge : costs.charges) {
        table.add(charge.stack, column, charge.value);
    }
}

int64_t sampling_period(const profile::Run& run) {
    constexpr int64_t second = 1'000'000'000;
    return run.frequency != 0 ? second / run.frequency : 0;
}

PprofTable time_table(const Selection& selection, const std::string& metric) {
    PprofTable table{.types = {{metric, "nanoseconds"}},
                     .period_type = {metric, "nanoseconds"},
                     .period = sampling_period(selection.profile().run)};
    const analysis::Measure* measure = selection.find(metric);
    if (measure == nullptr || measure->unit != "ns" || measure->decimals != 0) return table;
    if (metric == "cpu") {
        table.types.insert(table.types.begin(), {"samples", "count"});
        add_column(table, 0, selection.costs("samples"));
    }
    add_column(table, table.types.size() - 1, selection.costs(metric));
    return table;
}

// Memory is in use in the processes that still run. When none does, the last to end stands for
// them.
base::Table<profile::ProcessId, bool> holders_of_memory(const profile::Profile& profile) {
    const auto end_of = [](const profile::Process& process) {
        return process.ending == profile::Ending::none ? INT64_MAX : process.end;
    };
    profile::Time last = INT64_MIN;
    for (const profile::Process& process : profile.processes) {
        if (process.ending != profile::Ending::exec) last = std::max(last, end_of(process));
    }
    base::Table<profile::ProcessId, bool> holders;
    for (const profile::Process& process : profile.processes) {
        holders.add(process.ending != profile::Ending::exec && end_of(process) == last);
    }
    return holders;
}

// Go's names, which are the ones that Pyroscope knows.
PprofTable heap_table(const profile::Profile& profile) {
    enum Column : uint8_t { alloc_objects, alloc_space, inuse_objects, inuse_space };
    PprofTable table{.types = {{"alloc_objects", "count"},
                               {"alloc_space", "bytes"},
                               {"inuse_objects", "count"},
                               {"inuse_space", "bytes"}},
                     .period_type = {"space", "bytes"},
                     .period = std::max<int64_t>(static_cast<int64_t>(profile.run.heap_sample), 1)};
    if (profile.import.has_only_snapshots) return table;
    const auto holders = holders_of_memory(profile);
    analysis::for_each_step(profile, [&](const analysis::Step& step) {
        if (step.pool != profile::Pool::heap) return;
        for (const profile::HeapRow& row : step.rows) {
            const profile::StackId stack = profile.heap_sites[row.site].stack;
            // An opening step's blocks were allocated, and sent, in an earlier period.
            if (!step.is_opening) {
                table.add(stack, alloc_objects, row.allocations);
                table.add(stack, alloc_space, static_cast<int64_t>(row.allocated));
            }
            if (!holders[step.process]) continue;
            table.add(stack, inuse_objects, int64_t{row.allocations} - row.frees);
            table.add(stack, inuse_space, analysis::growth_of(row));
        }
    });
    return table;
}

// A UUID of version 3, which is made from a digest.
std::string uuid_of(std::string_view bytes) {
    const std::string hex = digest_of(bytes);
    return fmt::format("{}-{}-3{}-8{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(13, 3),
                       hex.substr(17, 3), hex.substr(20));
}

std::string encode_request(const Labels& labels, const std::string& pprof) {
    std::string series;
    protozero::pbf_builder<SeriesField> fields(series);
    for (const auto& [name, value] : labels) {
        protozero::pbf_builder<LabelField> label(fields, SeriesField::labels);
        label.add_string(LabelField::name, name);
        label.add_string(LabelField::value, value);
    }
    const std::string id = uuid_of(series + pprof);
    {
        protozero::pbf_builder<SampleField> sample(fields, SeriesField::samples);
        sample.add_bytes(SampleField::raw_profile, pprof);
        sample.add_string(SampleField::id, id);
    }
    std::string request;
    protozero::pbf_builder<RequestField>(request).add_message(RequestField::series, series);
    return request;
}

}  // namespace

std::vector<std::string> make_requests(const profile::Profile& profile, const Labels& labels,
                                       int64_t start_unix_ns) {
    const Selection selection(profile);
    std::vector<std::string> requests;
    const auto add = [&](const char* name, PprofTable table) {
        table.start_unix_ns = start_unix_ns;
        table.duration = analysis::difference(profile.run.duration, profile.run.begin);
        Labels series = labels;
        series["__name__"] = name;
        // Or the server takes allocations for running totals, and subtracts the last ones.
        series["__delta__"] = "false";
        size_t number = 0;
        for (const std::string& piece : render::pprof_pieces(profile, table, server_limits)) {
            // The server keeps only one profile of a series for each moment.
            if (++number > 1) series[piece_label] = std::to_string(number);
            requests.push_back(encode_request(series, piece));
        }
    };
    add("process_cpu", time_table(selection, "cpu"));
    add("wall", time_table(selection, "wall"));
    add("memory", heap_table(profile));
    return requests;
}

int64_t start_of_period(const profile::Profile& profile) {
    int64_t start = profile.run.start_unix_ns;
    if (start <= 0) return 0;
    analysis::add(start, profile.run.begin);
    return start;
}

}  // namespace sonde::push
