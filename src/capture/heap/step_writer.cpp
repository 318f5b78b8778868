#include "capture/heap/step_writer.h"

#include <algorithm>

#include "capture/clock.h"

namespace sonde::capture {
namespace {

using profile::HeapRow;

// A step lasts a twentieth of the image's age, so a chart of any run has detail throughout.
constexpr profile::Time shortest_step = 5 * millisecond;
constexpr profile::Time longest_step = 400 * millisecond;
// Keeps the 32-bit columns of a row from overflowing.
constexpr uint64_t most_changes_in_step = uint64_t{1} << 27;

bool is_empty(const HeapRow& row) { return row.allocations == 0 && row.frees == 0; }

HeapRow operator-(const HeapRow& all, const HeapRow& part) {
    return {all.site,
            all.allocations - part.allocations,
            all.frees - part.frees,
            all.temporaries - part.temporaries,
            all.allocated - part.allocated,
            all.freed - part.freed,
            all.extra_allocated - part.extra_allocated,
            all.extra_freed - part.extra_freed};
}

}  // namespace

uint32_t StepWriter::add_site(profile::SiteId id) {
    if (spent_.empty()) {
        sites_.push_back({.row = {id}});
        return sites_.size() - 1;
    }
    const uint32_t index = spent_.back();
    spent_.pop_back();
    sites_[index] = {.row = {id}};
    return index;
}

void StepWriter::retire_site(uint32_t site) {
    sites_[site].state = Site::retired;
    if (sites_[site].moment < first_moment_) spend_if_empty(site);
}

void StepWriter::spend_if_empty(uint32_t index) {
    Site& site = sites_[index];
    if (!site.live.is_empty(pool_)) return;
    site.state = Site::spent;
    spent_.push_back(index);
    journal_.batch().spent_sites.push_back(site.row.site);
}

void StepWriter::abandon_sites() {
    for (const Site& site : std::exchange(sites_, {})) {
        if (site.state != Site::spent) journal_.batch().spent_sites.push_back(site.row.site);
    }
}

bool StepWriter::is_step_due(profile::Time now) const {
    if (changed_.empty()) return false;
    const profile::Time usual = std::clamp((now - start_) / 20, shortest_step, longest_step);
    const uint64_t change =
        std::max(live_, live_at_step_start_) - std::min(live_, live_at_step_start_);
    const profile::Time length = now - step_start_;
    return length >= usual || (change > peak_ / 32 && length >= usual / 4) ||
           changes_in_step_ >= most_changes_in_step;
}

void StepWriter::write_lifetimes(Site& site) {
    site.lifetimes[0] = site.row.frees;
    for (size_t i = 1; i < site.lifetimes.size(); ++i) site.lifetimes[0] -= site.lifetimes[i];
    for (uint8_t i = 0; i < profile::lifetime_classes; ++i) {
        if (site.lifetimes[i] == 0) continue;
        journal_.batch().lifetime_rows.push_back({site.row.site, site.lifetimes[i], i});
    }
    site.lifetimes = {};
}

void StepWriter::close_step() {
    if (changed_.empty()) return;
    store::Batch& batch = journal_.batch();
    size_t rows = batch.heap_rows.size();
    size_t lifetimes = batch.lifetime_rows.size();
    const auto write_row = [&](const HeapRow& row) {
        if (!is_empty(row)) batch.heap_rows.push_back(row);
    };
    const auto write_step = [&](profile::Time time) {
        batch.heap_steps.push_back(
            {time, process_, static_cast<uint32_t>(batch.heap_rows.size() - rows),
             static_cast<uint32_t>(batch.lifetime_rows.size() - lifetimes), pool_});
        rows = batch.heap_rows.size();
        lifetimes = batch.lifetime_rows.size();
    };

    std::ranges::sort(changed_);
    const bool has_peak_inside = moment_ != first_moment_ && !is_at_peak_;
    for (const uint32_t index : changed_) {
        Site& site = sites_[index];
        if (!has_peak_inside) {
            site.row_at_peak = {};
            continue;
        }
        if (site.moment != moment_) site.row_at_peak = site.row;
        write_row(site.row_at_peak);
    }
    if (has_peak_inside) write_step(peak_time_);
    for (const uint32_t index : changed_) {
        Site& site = sites_[index];
        write_row(site.row - site.row_at_peak);
        if (pool_ == profile::Pool::heap) write_lifetimes(site);
        site.live.add(site.row);
        site.row = {site.row.site};
        if (site.state == Site::retired) spend_if_empty(index);
    }
    write_step(time_);

    changed_.clear();
    first_moment_ = ++moment_;
    is_at_peak_ = false;
    step_start_ = time_;
    live_at_step_start_ = live_;
    changes_in_step_ = 0;
}

}  // namespace sonde::capture
