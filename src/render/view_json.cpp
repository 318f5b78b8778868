#include "render/view_json.h"

#include <fmt/format.h>

#include <array>

#include "analysis/call_tree.h"
#include "analysis/clock.h"
#include "analysis/growth.h"
#include "analysis/histograms.h"
#include "analysis/imported_heap.h"
#include "analysis/leaks.h"
#include "analysis/machine_use.h"
#include "render/json.h"
#include "render/json_parts.h"
#include "render/text.h"
#include "render/tree_table.h"

namespace sonde::render {
namespace {

using analysis::Selection;
using profile::Profile;

// Whole stacks with full names are long, and a compiler has a hundred thousand of them.
analysis::Listing json_listing(const ViewOptions& options) {
    constexpr size_t usual_sources = 100;
    constexpr size_t usual_stacks = 10;
    return {.most_sources = options.limit.value_or(usual_sources),
            .threshold = options.threshold.value_or(0),
            .most_stacks = options.limit.value_or(usual_stacks)};
}

std::string amount_json(const analysis::Amount& amount) {
    return fmt::format(R"({{"blocks": {}, "bytes": {}}})", amount.blocks, amount.bytes);
}

std::string place_json(const Profile& profile, const std::optional<profile::SourceLine>& place) {
    return place ? '{' + place_keys(profile, *place) + '}' : "null";
}

// `keys_of` gives a row's further keys, each after a comma.
template <class Keys>
std::string sources_json(const Profile& profile, const analysis::Sources& sources, Keys keys_of) {
    const auto exact = [&](int64_t value) {
        return format_exact(value, sources.measure().decimals);
    };
    const auto rest_json = [&](const analysis::Rest& rest) {
        return fmt::format(R"({{"count": {}, "value": {}}})", rest.count, exact(rest.value));
    };
    const auto stack = [&](const analysis::Backtrace& row) {
        return fmt::format(R"({{"value": {}, "stack": {}}})", exact(row.value),
                           stack_json(profile, row.lines));
    };
    const auto site = [&](const analysis::Source& row) {
        return fmt::format(R"({{{}, "value": {}{}, "other_stacks": {}, "stacks": {}}})",
                           place_keys(profile, row.place), exact(row.value),
                           keys_of(static_cast<size_t>(&row - sources.top().data())),
                           rest_json(row.other_stacks), json_array(row.stacks, stack, 3));
    };
    return fmt::format(R"({{"total": {}, "other_sites": {}, "sites": {}}})",
                       exact(sources.measure().total), rest_json(sources.others()),
                       json_array(sources.top(), site, 2));
}

std::string no_keys(size_t /*row*/) { return ""; }

std::string lifetime_keys(const analysis::Lifetime& row) {
    return fmt::format(R"("allocations": {}, "allocated": {}, "freed": [{}], "alive": {})",
                       row.allocations, row.allocated, fmt::join(row.freed, ", "),
                       amount_json(row.alive));
}

std::string gain_keys(const analysis::Growth& growth, const analysis::Gain& gain) {
    static constexpr std::array<std::string_view, 6> trends = {"flat",   "shrinking", "steady",
                                                               "uneven", "jump",      "levelled"};
    return fmt::format(
        R"("bytes": {}, "blocks": {}, "bytes_per_second": {:.3f}, "trend": "{}", "series": [{}])",
        gain.bytes(), gain.blocks, growth.per_second(gain.bytes()),
        trends[static_cast<size_t>(analysis::trend_of(gain.series))], fmt::join(gain.series, ", "));
}

std::string keeper_json(const Profile& profile, const analysis::Keeper& keeper) {
    static constexpr std::array<std::string_view, 5> kinds = {"global", "stack", "tls", "mapping",
                                                              "older-heap"};
    std::string root = "null";
    if (keeper.root) {
        const profile::Root& row = profile.roots[*keeper.root];
        root = fmt::format(R"({{"kind": "{}", "name": {}, "module": {}}})",
                           kinds[static_cast<size_t>(row.kind)], json_string(row.name),
                           json_string(row.module));
    }
    return fmt::format(R"({{"blocks": {}, "bytes": {}, "root": {}, "block": {}}})",
                       keeper.amount.blocks, keeper.amount.bytes, root,
                       place_json(profile, keeper.block));
}

std::string leak_keys(const Profile& profile, const analysis::Leak& leak) {
    const auto dependent = [&](const analysis::Dependent& row) {
        return fmt::format(R"({{{}, "blocks": {}, "bytes": {}}})", place_keys(profile, row.place),
                           row.amount.blocks, row.amount.bytes);
    };
    return fmt::format(R"(, "direct": {}, "indirect": {}, "holds": [{}], "kept_by": [{}])",
                       amount_json(leak.direct), amount_json(leak.indirect),
                       joined(leak.dependents, dependent),
                       joined(leak.keepers, [&](auto& row) { return keeper_json(profile, row); }));
}

// An object of keys that `json_key` wrote.
std::string view_key(std::string_view name, std::string_view keys) {
    return json_key(name, fmt::format("{{{}\n  }}", keys.substr(keys.empty() ? 0 : 1)));
}

std::string usage_json(const profile::Usage& use) {
    return fmt::format(
        R"({{"time": {}, "user": {}, "system": {}, "resident": {}, "minor_faults": {}, )"
        R"("major_faults": {}, "waits": {}, "preemptions": {}, "read": {}, "written": {}}})",
        use.time, use.user_time, use.system_time, use.resident_anonymous + use.resident_files,
        use.minor_faults, use.major_faults, use.voluntary_switches, use.involuntary_switches,
        use.bytes_read, use.bytes_written);
}

std::string heap_timeline_json(const Selection& selection, const ViewOptions& options) {
    const Profile& profile = selection.profile();
    const auto timeline = analysis::timeline(selection, options.metric, options.timeline);
    const size_t chosen = analysis::find_point(selection, timeline, options.at);
    const bool counts_bytes = timeline.options.unit == analysis::TimeUnit::bytes;
    const profile::Clock clock = profile.import.clock;
    const std::vector<bool> is_detailed = analysis::find_detailed_steps(profile);
    const auto point = [&](size_t index) {
        const analysis::Snapshot& row = timeline.points[index];
        return fmt::format(
            R"({{"time": {}, {}"total": {}, "useful": {}, "extra": {}, "stacks": {}, "resident": {}, "detailed": {}}})",
            row.time, counts_bytes ? fmt::format(R"("time_bytes": {}, )", row.position) : "",
            row.total(), row.useful, row.extra, row.stacks,
            row.resident == 0 ? "null" : std::to_string(row.resident),
            bool{is_detailed[row.steps]});
    };
    const auto mark = [](const analysis::Timeline::Mark& row) {
        return fmt::format(R"({{"time": {}, "name": {}}})", row.time, json_string(row.name));
    };
    const auto node = [&](const analysis::TreeNode& row) {
        return fmt::format(R"({{{}, "depth": {}, "total": {}}})",
                           place_keys(profile, profile.lines[row.line]), row.depth - 1, row.total);
    };
    const auto nodes =
        analysis::call_tree(profile, analysis::live_at(selection, timeline, chosen),
                            {.inverted = true,
                             .threshold = options.threshold.value_or(default_tree_threshold),
                             .by_line = true});
    return view_key(
        "timeline",
        json_key("pid", std::to_string(profile.processes[timeline.process].pid), 2) +
            json_key(
                "time_unit",
                json_string(clock == profile::Clock::nanoseconds ? "ns" : analysis::unit_of(clock)),
                2) +
            json_key("peak", point(timeline.peak), 2) + json_key("at", point(chosen), 2) +
            json_key("resident",
                     residency_json(selection, analysis::residency_of(selection, timeline.process)),
                     2) +
            json_key("marks", json_array(timeline.marks, mark, 2), 2) +
            json_key("snapshots", json_array(timeline.snapshots, point, 2), 2) +
            json_key("tree", json_array(std::span(nodes).subspan(1), node, 2), 2));
}

}  // namespace

std::string timeline_json(const Selection& selection, const ViewOptions& options) {
    const bool has_heap = !options.metric.empty() || !analysis::has_only_machine_use(selection);
    return (has_heap ? heap_timeline_json(selection, options) : json_key("timeline", "null")) +
           json_key("machine_use",
                    json_array(analysis::machine_use_over_time(selection), usage_json));
}

std::string sizes_json(const Selection& selection, const ViewOptions& options) {
    constexpr size_t usual_sites = 10;
    const Profile& profile = selection.profile();
    const analysis::Sizes sizes = analysis::sizes(
        selection, analysis::Origins(profile), options.metric, options.limit.value_or(usual_sites));
    const auto site = [&](const analysis::OriginCost& row) {
        return fmt::format(R"({{{}, "value": {}}})", place_keys(profile, row.place), row.value);
    };
    return json_key(
        "sizes", json_array(sizes.buckets, [&](const analysis::SizeBucket& row) {
            return fmt::format(
                R"({{"smallest": {}, "largest": {}, "allocations": {}, "allocated": {}, "peak": {}, "sites": [{}]}})",
                row.smallest, row.largest, row.allocations, row.allocated, row.at_peak,
                joined(row.sites, site));
        }));
}

std::string lifetimes_json(const Selection& selection, const ViewOptions& options) {
    const analysis::Origins origins(selection.profile());
    const auto lifetimes =
        analysis::lifetimes(selection, origins, options.metric, json_listing(options));
    std::vector<std::string> classes;
    for (size_t i = 0; i < profile::lifetime_classes; ++i) classes.push_back(lifetime_label(i));
    const auto keys = [&](size_t row) { return ", " + lifetime_keys(lifetimes.rows[row]); };
    return view_key(
        "lifetimes",
        json_key("classes", '[' + joined(classes, json_string) + ']', 2) +
            json_key("all", '{' + lifetime_keys(lifetimes.all) + '}', 2) +
            json_key("lines", sources_json(origins.profile(), lifetimes.sources, keys), 2));
}

std::string heap_json(const Selection& selection, const ViewOptions& options) {
    const analysis::Origins origins(selection.profile());
    std::string keys;
    for (const std::string_view metric : heap_lists(selection, options.metric)) {
        const analysis::Sources sources(origins, selection.costs(metric), json_listing(options));
        keys += fmt::format(",\n    {}: {}", json_string(metric),
                            sources_json(selection.profile(), sources, no_keys));
    }
    return view_key("heap", keys);
}

std::string growth_json(const Selection& selection, const ViewOptions& options) {
    const Profile& profile = selection.profile();
    const analysis::Origins origins(profile);
    const auto growth = analysis::growth(selection, origins, options.metric, json_listing(options));
    const auto keys = [&](size_t row) { return ", " + gain_keys(growth, growth.gains[row]); };
    return view_key("growth",
                    json_key("from", std::to_string(growth.from), 2) +
                        json_key("to", std::to_string(growth.to), 2) +
                        json_key("all", '{' + gain_keys(growth, growth.all) + '}', 2) +
                        json_key("grown", sources_json(profile, growth.grown, keys), 2) +
                        json_key("shrunk", sources_json(profile, growth.shrunk, no_keys), 2));
}

std::string leaks_json(const Selection& selection, const ViewOptions& options) {
    const Profile& profile = selection.profile();
    const analysis::Origins origins(profile);
    const LeakLists lists = leak_lists(selection, options.metric);
    std::string keys;
    for (const profile::LeakKind kind : lists.kinds) {
        const auto leaks = analysis::leaks(selection, origins, kind, json_listing(options));
        const auto row_keys = [&](size_t row) { return leak_keys(profile, leaks.rows[row]); };
        keys += json_key(leaks.sources.measure().name,
                         sources_json(profile, leaks.sources, row_keys), 2);
    }
    if (lists.has_unfreed) {
        const analysis::Sources sources(origins, selection.costs("unfreed"), json_listing(options));
        keys += json_key("unfreed", sources_json(profile, sources, no_keys), 2);
    }
    return view_key("leaks", keys);
}

}  // namespace sonde::render
