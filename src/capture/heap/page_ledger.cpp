#include "capture/heap/page_ledger.h"

#include <algorithm>

namespace sonde::capture {

void PageLedger::map(uint64_t start, uint64_t end, uint32_t site, profile::Time now) {
    steps_.advance(now, 1);
    remove(start, end);
    add(start, end, site);
    end_change(now);
}

void PageLedger::unmap(uint64_t start, uint64_t end, uint16_t thread, profile::Time now) {
    steps_.advance(now, 1);
    remove(start, end);
    latest_unmaps_[thread] = {start, end};
    end_change(now);
}

void PageLedger::reconcile(std::span<const MapEntry> maps, profile::Time now,
                           const std::function<uint32_t(const MapEntry&)>& site_for) {
    if (maps.empty()) return;
    steps_.advance(now, 1);
    uint64_t gap_start = 0;
    for (const MapEntry& entry : maps) {
        remove(gap_start, entry.start);
        gap_start = entry.end;
    }
    remove(gap_start, UINT64_MAX);

    const auto unmaps = std::exchange(latest_unmaps_, {});
    for (const MapEntry& entry : maps) {
        for (uint64_t start = entry.start; start < entry.end;) {
            const auto next = by_end_.upper_bound(start);
            if (next != by_end_.end() && next->second.start <= start) {
                start = next->first;
                continue;
            }
            const uint64_t end =
                next != by_end_.end() ? std::min(entry.end, next->second.start) : entry.end;
            const bool is_going = std::ranges::any_of(unmaps, [&](const auto& unmap) {
                return unmap.second.first < end && start < unmap.second.second;
            });
            if (!is_going) add(start, end, site_for(entry));
            start = end;
        }
    }
    end_change(now);
}

void PageLedger::add(uint64_t start, uint64_t end, uint32_t site) {
    if (start >= end) return;
    by_end_[end] = {start, site};
    steps_.grow(site, {end - start});
}

void PageLedger::remove(uint64_t start, uint64_t end) {
    if (start >= end) return;
    for (auto next = by_end_.upper_bound(start);
         next != by_end_.end() && next->second.start < end;) {
        const Range range = next->second;
        steps_.shrink(range.site, {std::min(end, next->first) - std::max(start, range.start)});
        if (range.start < start) by_end_[start] = range;
        if (next->first > end) {
            next->second.start = end;
            break;
        }
        next = by_end_.erase(next);
    }
}

void PageLedger::end_change(profile::Time now) {
    if (exact_changes_ != 0 || steps_.is_step_due(now)) steps_.close_step();
    exact_changes_ -= exact_changes_ != 0 ? 1 : 0;
}

}  // namespace sonde::capture
