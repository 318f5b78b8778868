#include "formats/import/heap/ledger.h"

#include <algorithm>

namespace sonde::formats {

uint32_t ImportedHeap::site(profile::StackId stack, uint64_t size) {
    const uint8_t size_class = profile::size_class(size);
    const auto [entry, is_new] = site_numbers_.try_emplace({stack, size_class}, sites_.size());
    if (is_new) {
        const auto id = profile_.heap_sites.add({.stack = stack, .size_class = size_class});
        sites_.push_back({{id}, {id}});
    }
    return entry->second;
}

profile::HeapRow& ImportedHeap::change(uint32_t site) {
    profile::HeapRow& row = sites_[site].recent;
    if (row.allocations == 0 && row.frees == 0) recent_.push_back(site);
    change_time_ = now_;
    return row;
}

void ImportedHeap::allocate(uint32_t site, uint64_t size) {
    profile::HeapRow& row = change(site);
    ++row.allocations;
    row.allocated += size;
    row.extra_allocated += profile::extra_bytes(size);
    live_ += size;
    if (live_ > peak_) {
        peak_ = live_;
        peak_time_ = now_;
        keep_peak();
    }
    count_event();
}

void ImportedHeap::free(uint32_t site, uint64_t size, uint64_t lifetime_ms, bool is_temporary) {
    profile::HeapRow& row = change(site);
    ++row.frees;
    row.temporaries += is_temporary ? 1 : 0;
    row.freed += size;
    row.extra_freed += profile::extra_bytes(size);
    ++sites_[site].lifetimes[profile::lifetime_class(lifetime_ms)];
    live_ -= size;
    count_event();
}

void ImportedHeap::count_event() {
    // The first are a step each, so that a small program's chart is exact.
    constexpr uint64_t single_events = 1000;
    // This keeps the 32-bit columns of a row from overflowing.
    constexpr uint64_t most_in_step = uint64_t{1} << 27;
    if (++events_ <= single_events || events_ % most_in_step == 0) close_step();
}

void ImportedHeap::advance(profile::Time time) {
    constexpr profile::Time longest_step = 1'000'000'000;
    if (time <= now_) return;
    if (time - step_start_ >= std::min(time / 100, longest_step)) {
        close_step();
        step_start_ = time;
    }
    now_ = time;
}

void ImportedHeap::keep_peak() {
    for (const uint32_t index : recent_) {
        Site& site = sites_[index];
        profile::HeapRow& sum = site.to_peak;
        if (sum.allocations == 0 && sum.frees == 0) to_peak_.push_back(index);
        sum.allocations += site.recent.allocations;
        sum.frees += site.recent.frees;
        sum.temporaries += site.recent.temporaries;
        sum.allocated += site.recent.allocated;
        sum.freed += site.recent.freed;
        sum.extra_allocated += site.recent.extra_allocated;
        sum.extra_freed += site.recent.extra_freed;
        site.recent = {sum.site};
    }
    recent_.clear();
}

void ImportedHeap::write_step(profile::Time time, std::vector<uint32_t>& sites,
                              profile::HeapRow Site::*part) {
    if (sites.empty()) return;
    profile::HeapStep step{.time = time, .row_count = static_cast<uint32_t>(sites.size())};
    for (const uint32_t index : sites) {
        Site& site = sites_[index];
        const profile::SiteId id = site.recent.site;
        profile_.heap_rows.push_back(std::exchange(site.*part, {id}));
        // Lifetimes go with a site's last row of the two.
        if (site.recent.frees != 0) continue;
        for (uint8_t i = 0; i < profile::lifetime_classes; ++i) {
            if (site.lifetimes[i] == 0) continue;
            profile_.lifetime_rows.push_back({id, std::exchange(site.lifetimes[i], 0), i});
            ++step.lifetime_count;
        }
    }
    profile_.heap_steps.push_back(step);
    sites.clear();
}

void ImportedHeap::close_step() {
    write_step(peak_time_, to_peak_, &Site::to_peak);
    write_step(change_time_, recent_, &Site::recent);
}

}  // namespace sonde::formats
