#include "capture/heap_ledger.h"

#include <algorithm>

#include "capture/clock.h"

namespace sonde::capture {
namespace {

using profile::HeapRow;
using Kind = HeapEvent::Kind;

// A step lasts a twentieth of the image's age, so a chart of any run has detail throughout.
constexpr profile::Time shortest_step = 5 * millisecond;
constexpr profile::Time longest_step = 400 * millisecond;
// Keeps the 32-bit columns of a row from overflowing.
constexpr uint64_t most_events_in_step = uint64_t{1} << 27;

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

HeapLedger::HeapLedger(Journal& journal, profile::ProcessId process, profile::Time start,
                       uint32_t exact_events)
    : journal_(journal),
      process_(process),
      start_(start),
      step_start_(start),
      time_(start),
      exact_events_(exact_events) {}

uint32_t HeapLedger::add_site(profile::SiteId id) {
    sites_.push_back({.row = {id}});
    return sites_.size() - 1;
}

[[gnu::always_inline]] inline HeapLedger::Site& HeapLedger::change(uint32_t index) {
    Site& site = sites_[index];
    if (site.moment != moment_) [[unlikely]] {
        if (site.moment < first_moment_) changed_.push_back(index);
        site.moment = moment_;
        site.row_at_peak = site.row;
    }
    return site;
}

[[gnu::always_inline]] inline void HeapLedger::count_free(const Block& block, bool is_temporary) {
    moment_ += is_at_peak_ ? 1 : 0;
    is_at_peak_ = false;
    Site& site = change(block.site);
    ++site.row.frees;
    site.row.temporaries += is_temporary ? 1 : 0;
    site.row.freed += block.size;
    site.row.extra_freed += profile::extra_bytes(block.size);
    if (block.birth != milliseconds_) {
        ++site.lifetimes[profile::lifetime_class(milliseconds_ - block.birth)];
    }
    live_ -= block.size;
}

[[gnu::always_inline]] inline void HeapLedger::shelve_newest() {
    if (newest_.address == 0) return;
    // An address can only be handed out again if its free went unseen.
    if (const auto replaced = blocks_.insert(newest_)) count_free(*replaced, false);
    newest_.address = 0;
}

[[gnu::always_inline]] inline void HeapLedger::allocate(const HeapEvent& event) {
    shelve_newest();
    newest_ = {event.address, event.size, event.site, milliseconds_};
    HeapRow& row = change(event.site).row;
    ++row.allocations;
    row.allocated += event.size;
    row.extra_allocated += profile::extra_bytes(event.size);
    ++allocations_;
    live_ += event.size;
    if (live_ > peak_) {
        peak_ = live_;
        peak_time_ = time_;
        is_at_peak_ = true;
    }
}

[[gnu::always_inline]] inline std::optional<HeapLedger::HeldBlock> HeapLedger::take(
    uint64_t address) {
    if (address == newest_.address) {
        const HeldBlock held{newest_, true};
        newest_.address = 0;
        return held;
    }
    shelve_newest();
    if (const auto block = blocks_.remove(address)) return HeldBlock{*block};
    ++unknown_frees_;
    return std::nullopt;
}

void HeapLedger::settle_held(const HeapEvent& event) {
    const auto found = held_.find(event.thread);
    if (found == held_.end() || found->second.block.address == 0) return;
    HeldBlock& held = found->second;
    shelve_newest();
    if (event.kind != Kind::keep_held) {
        count_free(held.block, held.was_newest);
    } else if (const auto replaced = blocks_.insert(held.block)) {
        count_free(*replaced, false);
    }
    held.block.address = 0;
}

[[gnu::always_inline]] inline void HeapLedger::apply(const HeapEvent& event) {
    if (event.kind == Kind::allocate) return allocate(event);
    if (event.kind == Kind::free) {
        if (const auto held = take(event.address)) count_free(held->block, held->was_newest);
    } else if (event.kind == Kind::hold) {
        held_[event.thread] = take(event.address).value_or(HeldBlock());
    } else {
        settle_held(event);
        if (event.kind == Kind::reallocate) allocate(event);
    }
}

void HeapLedger::apply(std::span<const HeapEvent> events, profile::Time now) {
    time_ = std::max(time_, now);
    milliseconds_ = static_cast<uint32_t>(time_ / millisecond);
    for (; exact_events_ != 0 && !events.empty(); --exact_events_, events = events.subspan(1)) {
        apply(events.front());
        close_step();
    }
    for (const HeapEvent& event : events) blocks_.prefetch(event.address);
    for (const HeapEvent& event : events) apply(event);
    events_in_step_ += events.size();
    close_step_if_due(now);
}

void HeapLedger::close_step_if_due(profile::Time now) {
    if (changed_.empty()) return;
    const profile::Time usual = std::clamp((now - start_) / 20, shortest_step, longest_step);
    const uint64_t change =
        std::max(live_, live_at_step_start_) - std::min(live_, live_at_step_start_);
    const profile::Time length = now - step_start_;
    if (length >= usual || (change > peak_ / 32 && length >= usual / 4) ||
        events_in_step_ >= most_events_in_step) {
        close_step();
    }
}

void HeapLedger::write_lifetimes(Site& site) {
    site.lifetimes[0] = site.row.frees;
    for (size_t i = 1; i < site.lifetimes.size(); ++i) site.lifetimes[0] -= site.lifetimes[i];
    for (uint8_t i = 0; i < profile::lifetime_classes; ++i) {
        if (site.lifetimes[i] == 0) continue;
        journal_.batch().lifetime_rows.push_back({site.row.site, site.lifetimes[i], i});
    }
    site.lifetimes = {};
}

void HeapLedger::close_step() {
    if (changed_.empty()) return;
    store::Batch& batch = journal_.batch();
    size_t rows = batch.heap_rows.size();
    size_t lifetimes = batch.lifetime_rows.size();
    const auto write_row = [&](const HeapRow& row) {
        if (!is_empty(row)) batch.heap_rows.push_back(row);
    };
    const auto write_step = [&](profile::Time time) {
        batch.heap_steps.push_back({time, process_,
                                    static_cast<uint32_t>(batch.heap_rows.size() - rows),
                                    static_cast<uint32_t>(batch.lifetime_rows.size() - lifetimes)});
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
        write_lifetimes(site);
        site.row = {site.row.site};
    }
    write_step(time_);

    changed_.clear();
    first_moment_ = ++moment_;
    is_at_peak_ = false;
    step_start_ = time_;
    live_at_step_start_ = live_;
    events_in_step_ = 0;
    blocks_.shrink();
}

}  // namespace sonde::capture
