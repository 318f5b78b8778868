#include "server/offline_costs.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "analysis/buckets.h"
#include "analysis/imported_heap.h"
#include "analysis/metric_samples.h"
#include "analysis/warnings.h"
#include "render/memory_notes.h"
#include "render/text.h"
#include "server/offline_parts.h"
#include "server/parts.h"

namespace sonde::server {
namespace {

using profile::Sample;
using profile::SiteId;

constexpr uint32_t dropped_site = UINT32_MAX;

void write_page_metric(Reply& reply, const profile::Profile& profile,
                       const analysis::Measure& measure, bool keeps_all) {
    const analysis::MetricParts parts = analysis::parts_of(profile, measure.name);
    std::vector<uint32_t> stored;
    int64_t unattributed = 0;
    for (const profile::MetricId id : profile.metrics.ids()) {
        if (!parts.is_part[id]) continue;
        stored.push_back(base::index(id));
        if (keeps_all && !parts.counts_samples) unattributed += profile.metrics[id].unattributed;
    }
    write_measure(reply.key("measure"), measure);
    reply.field("decimals", measure.decimals);
    reply.key("stored").array(stored);
    reply.field("countsSamples", parts.counts_samples);
    reply.field("unattributed", unattributed);
}

}  // namespace

std::vector<analysis::Measure> possible_measures(const analysis::Selection& selection) {
    std::vector<analysis::Measure> measures = selection.measures();
    for (const std::string_view name : analysis::leak_metrics) {
        if (selection.profile().leak_scans.empty() || selection.find(name)) continue;
        measures.push_back({std::string(name), "bytes"});
    }
    return measures;
}

void write_page_run(Reply& reply, const analysis::Selection& selection) {
    const profile::Profile& profile = selection.profile();
    reply.field("hasOnlySnapshots", profile.import.has_only_snapshots);
    reply.field("sharesByCalls", profile.import.shares_by_calls);
    reply.key("metrics").objects(possible_measures(selection), [&](const analysis::Measure& row) {
        write_page_metric(reply, profile, row, selection.filter().keeps_all());
    });
    reply.key("processes").objects(profile.processes, [&](const profile::Process& process) {
        reply.field("wasReplaced", process.ending == profile::Ending::exec);
        reply.field("hasHeap", process.heap_seen);
    });
    std::vector<profile::Mark> marks = profile.marks;
    std::ranges::stable_sort(marks, {}, &profile::Mark::time);
    reply.key("markThreads").array(marks, [&](auto& row) { reply.value(base::index(row.thread)); });
    reply.key("faults").objects(overview_faults(selection), [&](const profile::Error& error) {
        reply.field("thread", base::index(error.thread));
        reply.field("time", error.time);
    });
    write_warnings(reply.key("warnings"), analysis::warnings(selection));
}

void write_page_samples(Reply& reply, const profile::Profile& profile, const PageStacks& stacks) {
    const analysis::Buckets by_thread(
        profile.threads.size(), profile.samples.size(),
        [&](uint32_t i) { return base::index(profile.samples[i].thread); });
    std::vector<Sample> samples;
    samples.reserve(profile.samples.size());
    for (uint32_t thread = 0; thread < profile.threads.size(); ++thread) {
        for (const uint32_t i : by_thread[thread]) samples.push_back(profile.samples[i]);
        const auto own = std::span(samples).last(by_thread[thread].size());
        if (!std::ranges::is_sorted(own, {}, &Sample::time)) {
            std::ranges::stable_sort(own, {}, &Sample::time);
        }
    }
    pack_changes(reply, "thread", samples, &Sample::thread);
    pack_changes(reply, "time", samples, &Sample::time);
    pack_changes(reply, "stack", samples, [&](const Sample& row) { return stacks[row.stack]; });
    pack(reply, "metric", samples, &Sample::metric);
    pack(reply, "count", samples, &Sample::count);
    pack(reply, "value", samples, &Sample::value);
}

PageHeap::PageHeap(const analysis::Selection& selection, const PageStacks& stacks)
    : selection_(selection),
      profile_(selection.profile()),
      stacks_(stacks),
      numbers_(profile_.heap_sites.size(), dropped_site) {
    for (const SiteId id : profile_.heap_sites.ids()) {
        if (selection.keeps(id, profile_.heap_sites[id].pool)) sites_.push_back(id);
    }
    std::ranges::stable_sort(sites_, {}, [&](SiteId id) {
        const profile::HeapSite& site = profile_.heap_sites[id];
        return std::tuple(stacks[site.stack], site.thread, site.size_class);
    });
    for (uint32_t i = 0; i < sites_.size(); ++i) numbers_[sites_[i]] = i;
    gather_cells();
}

void PageHeap::gather_cells() {
    std::vector<uint32_t> latest(sites_.size(), UINT32_MAX);
    analysis::for_each_step(profile_, [&](const analysis::Step& step) {
        const auto cell_of = [&](SiteId site) -> Cell& {
            uint32_t& index = latest[numbers_[site]];
            if (index == UINT32_MAX || cells_[index].step != step.number - 1) {
                index = cells_.size();
                cells_.push_back({numbers_[site], static_cast<uint32_t>(step.number - 1)});
            }
            return cells_[index];
        };
        for (const profile::HeapRow& row : step.rows) {
            if (numbers_[row.site] == dropped_site) continue;
            Cell& cell = cell_of(row.site);
            cell.allocations += row.allocations;
            cell.frees += row.frees;
            cell.temporaries += row.temporaries;
            cell.allocated += row.allocated;
            cell.freed += row.freed;
        }
        for (const profile::LifetimeRow& row : step.lifetimes) {
            if (numbers_[row.site] == dropped_site) continue;
            cell_of(row.site).lifetimes[row.lifetime_class] += row.blocks;
        }
    });
    std::ranges::stable_sort(cells_, {}, &Cell::site);
}

void PageHeap::write(Reply& reply) const {
    reply.key("steps").object([&] { write_steps(reply); });
    write_sites_and_cells(reply);
    write_scans(reply);
}

// A step's growth includes the sites that the shape drops, since they decide the peak's moment.
void PageHeap::write_steps(Reply& reply) const {
    const std::vector<bool> is_detailed = analysis::find_detailed_steps(profile_);
    std::vector<analysis::Step> steps;
    analysis::for_each_step(profile_, [&](const analysis::Step& step) { steps.push_back(step); });
    const auto sum = [](const analysis::Step& step, auto get) {
        uint64_t total = 0;
        for (const profile::HeapRow& row : step.rows) total += get(row);
        return total;
    };
    pack_changes(reply, "time", steps, &profile::HeapStep::time);
    pack(reply, "process", steps, &profile::HeapStep::process);
    pack(reply, "pool", steps, &profile::HeapStep::pool);
    pack(reply, "isOpening", steps, &profile::HeapStep::is_opening);
    pack(reply, "isDetailed", steps, [&](auto& step) { return is_detailed[step.number]; });
    // Massif can measure the stacks alone. Its peak is then theirs.
    std::vector<int64_t> stack_bytes(steps.size() + 1);
    if (profile_.import.has_only_snapshots && !steps.empty()) {
        for (const analysis::Snapshot& point : analysis::timeline(selection_, "", {}).points) {
            stack_bytes[point.steps] = point.stacks;
        }
    }
    pack(reply, "stackBytes", steps, [&](auto& step) { return stack_bytes[step.number]; });
    pack(reply, "growth", steps, [&](auto& step) { return sum(step, analysis::growth_of); });
    pack(reply, "extra", steps, [&](auto& step) {
        return sum(step, [](auto& row) { return int64_t{row.extra_allocated} - row.extra_freed; });
    });
}

// Most sites ask for one size, and free in a step what they allocate in it. So bytes are counted in
// a unit for each site, and most columns hold differences that are then 0.
void PageHeap::write_sites_and_cells(Reply& reply) const {
    std::vector<uint64_t> units(sites_.size());
    std::vector<uint32_t> counts(sites_.size());
    for (const Cell& cell : cells_) {
        units[cell.site] = std::gcd(units[cell.site], std::gcd(cell.allocated, cell.freed));
        ++counts[cell.site];
    }
    for (uint64_t& unit : units) unit = std::max<uint64_t>(unit, 1);
    const auto& sites = profile_.heap_sites;
    const analysis::Suppressions& suppressions = selection_.filter().suppressions;
    reply.key("sites").object([&] {
        pack_changes(reply, "stack", sites_, [&](SiteId id) { return stacks_[sites[id].stack]; });
        pack(reply, "thread", sites_, [&](SiteId id) { return sites[id].thread; });
        pack(reply, "pool", sites_, [&](SiteId id) { return sites[id].pool; });
        pack(reply, "unit", units, std::identity());
        pack(reply, "sizeClass", sites_, [&](SiteId id) {
            return sites[id].size_class - profile::size_class(units[numbers_[id]]);
        });
        pack(reply, "isSuppressed", sites_, [&](SiteId id) {
            return suppressions.pattern_of(id) != analysis::Suppressions::none;
        });
        pack(reply, "cells", counts, std::identity());
    });
    reply.key("cells").object([&] {
        pack_changes(reply, "step", cells_, &Cell::step);
        pack(reply, "allocations", cells_, &Cell::allocations);
        pack(reply, "kept", cells_, [](auto& cell) { return cell.allocations - cell.frees; });
        pack(reply, "temporaries", cells_, &Cell::temporaries);
        pack(reply, "allocated", cells_,
             [&](auto& cell) { return cell.allocated / units[cell.site] - cell.allocations; });
        pack(reply, "growth", cells_, [&](auto& cell) {
            const uint64_t unit = units[cell.site];
            return cell.allocated / unit - cell.freed / unit - (cell.allocations - cell.frees);
        });
    });
}

void PageHeap::write_scans(Reply& reply) const {
    std::span rest(profile_.leak_rows);
    reply.key("scans").objects(profile_.leak_scans, [&](const profile::LeakScan& scan) {
        std::vector<profile::LeakRow> rows(rest.begin(), rest.begin() + scan.row_count);
        rest = rest.subspan(scan.row_count);
        std::erase_if(rows, [&](auto& row) { return numbers_[row.site] == dropped_site; });
        std::ranges::stable_sort(rows, {}, [&](auto& row) { return numbers_[row.site]; });
        reply.field("time", scan.time);
        reply.field("process", base::index(scan.process));
        pack_changes(reply, "site", rows, [&](auto& row) { return numbers_[row.site]; });
        pack(reply, "kind", rows, &profile::LeakRow::kind);
        pack(reply, "blocks", rows, &profile::LeakRow::blocks);
        pack(reply, "bytes", rows, &profile::LeakRow::bytes);
        pack(reply, "isSuppressed", rows, [&](auto& row) {
            return analysis::pattern_of(row, selection_.filter().suppressions) !=
                   analysis::Suppressions::none;
        });
    });
}

// A column for each class, with a number for each cell. The first is its difference from the frees
// that the others leave.
void PageHeap::write_lifetimes(Reply& reply) const {
    reply.key("classes").objects(base::IdRange<size_t>{profile::lifetime_classes}, [&](size_t i) {
        reply.field("label", render::lifetime_label(i));
        pack(reply, "freed", cells_, [&](const Cell& cell) {
            if (i > 0) return cell.lifetimes[i];
            return std::accumulate(cell.lifetimes.begin(), cell.lifetimes.end(), -cell.frees);
        });
    });
}

}  // namespace sonde::server
