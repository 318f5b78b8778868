#include "capture/naming/heat.h"

#include <algorithm>

namespace sonde::capture {
namespace {

using profile::FrameId;
using profile::StackId;

// A site with less than this part of a metric is not worth following.
constexpr double least_warm_share = 1e-5;

}  // namespace

void Heat::mark_own(FrameId frame) {
    if (!is_own_.has(frame)) is_own_.resize(base::index(frame) + 1);
    is_own_[frame] = true;
}

template <class Add>
void Heat::spread(StackId stack, bool is_allocation, Add add) const {
    const auto add_at = [&](StackId id, double weight) {
        if (id != StackId::empty) add(stacks_[id].row.frame, weight);
    };
    const StackId own = stacks_[stack].own;
    add_at(stack, 1);
    // The innermost frame of an allocation is often operator new, which views leave out.
    if (const StackId caller = stacks_[stack].row.caller; is_allocation && caller != own) {
        add_at(caller, 0.5);
    }
    if (own != stack) add_at(own, 1);
    add_at(stacks_[stacks_[own].row.caller].own, 0.25);
}

void Heat::charge(Sums& sums, StackId stack, double value) const {
    sums.total += value;
    spread(stack, false,
           [&](FrameId frame, double weight) { sums.frames[frame] += weight * value; });
}

void Heat::add(const CostRows& rows) {
    for (const profile::Stack& row : rows.stacks) {
        const bool is_own = is_own_.has(row.frame) && is_own_[row.frame];
        stacks_.add({row, is_own ? static_cast<StackId>(stacks_.size()) : stacks_[row.caller].own});
    }
    for (const profile::Sample& sample : rows.samples) {
        charge(sampled_[sample.metric], sample.stack, static_cast<double>(sample.value));
    }
    sample_count_ += rows.samples.size();
    for (const profile::Error& error : rows.errors) {
        charge(errors_, error.stack, 1);
        for (const auto& related : error.related) charge(errors_, related.stack, 0.5);
    }
    for (const auto& descriptor : rows.unclosed_descriptors) charge(errors_, descriptor.stack, 0.5);
    for (const profile::HeapSite& site : rows.heap_sites) {
        const auto [entry, is_new] = by_stack_.try_emplace(site.stack, sites_.size());
        if (is_new) sites_.push_back({site.stack});
        by_id_[profile::SiteId{next_site_++}] = entry->second;
    }
    for (const profile::HeapRow& row : rows.heap_rows) {
        auto& values = sites_[by_id_.at(row.site)].values;
        values[allocations] += row.allocations;
        values[allocated] += static_cast<double>(row.allocated);
        values[temporaries] += row.temporaries;
        values[live] += static_cast<double>(row.allocated) - static_cast<double>(row.freed);
        values[highest] = std::max(values[highest], values[live]);  // Stands in for the peak.
    }
    for (const profile::LeakRow& row : rows.leak_rows) {
        if (row.kind == profile::LeakKind::reachable) continue;
        sites_[by_id_.at(row.site)].values[lost] += static_cast<double>(row.bytes);
    }
    for (const profile::SiteId site : rows.spent_sites) by_id_.erase(site);
}

std::vector<std::vector<Heat::Share>> Heat::shares() const {
    std::vector<std::vector<Share>> lists(heap_metric_count);
    std::array<double, heap_metric_count> totals{};
    for (const Site& site : sites_) {
        for (size_t i = 0; i < totals.size(); ++i) totals[i] += site.values[i];
    }
    for (const Site& site : sites_) {
        for (size_t i = 0; i < totals.size(); ++i) {
            if (totals[i] <= 0 || site.values[i] <= least_warm_share * totals[i]) continue;
            spread(site.stack, true, [&](FrameId frame, double weight) {
                lists[i].push_back({frame, weight * site.values[i] / totals[i]});
            });
        }
    }
    const auto add_list = [&](const Sums& sums) {
        if (sums.total <= 0) return;
        std::vector<Share>& list = lists.emplace_back();
        for (const auto& [frame, value] : sums.frames) list.push_back({frame, value / sums.total});
    };
    for (const auto& [metric, sums] : sampled_) add_list(sums);
    add_list(errors_);
    return lists;
}

}  // namespace sonde::capture
