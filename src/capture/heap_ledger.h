// Folds one process image's heap events into steps.
//
// The exact peak costs O(1) an event. When the heap first shrinks after a new maximum, the moment
// gets a number; a site that then changes for the first time under that number saves its row. On
// closing, the saved rows make a step that ends at the peak, and the remainder make another.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "capture/block_table.h"
#include "capture/journal.h"

namespace sonde::capture {

struct HeapEvent {
    // As wire::Kind describes them.
    enum class Kind : uint8_t { allocate, free, hold, reallocate, free_held, keep_held };

    uint64_t address = 0;
    uint64_t size = 0;
    uint32_t site = 0;    // From `HeapLedger::add_site`.
    uint16_t thread = 0;  // Any number that tells the running threads apart.
    Kind kind = Kind::allocate;
};

class HeapLedger {
public:
    // Each of the first `exact_events` events is a step of its own.
    HeapLedger(Journal& journal, profile::ProcessId process, profile::Time start,
               uint32_t exact_events);

    uint32_t add_site(profile::SiteId id);

    void apply(std::span<const HeapEvent> events, profile::Time now);

    // Writes all that has happened since the last step.
    void close_step();

    // Closes the step if it has lasted long enough, or the heap has changed enough.
    void close_step_if_due(profile::Time now);

    uint64_t allocations() const { return allocations_; }
    // Of blocks that were never seen: from before a fork or an attach, or not blocks at all.
    uint64_t unknown_frees() const { return unknown_frees_; }
    uint32_t exact_events_left() const { return exact_events_; }

private:
    struct alignas(64) Site {
        profile::HeapRow row;  // Since the step began.
        uint64_t moment = 0;   // `moment_` when it last changed.
        profile::HeapRow row_at_peak;
        // Frees by lifetime class. Those of class 0 are the rest.
        std::array<uint32_t, profile::lifetime_classes> lifetimes{};
    };

    struct HeldBlock {
        Block block;
        bool was_newest = false;
    };

    void apply(const HeapEvent& event);
    void allocate(const HeapEvent& event);
    void count_free(const Block& block, bool is_temporary);
    std::optional<HeldBlock> take(uint64_t address);
    void settle_held(const HeapEvent& event);
    void shelve_newest();
    Site& change(uint32_t index);
    void write_lifetimes(Site& site);

    Journal& journal_;
    profile::ProcessId process_;
    std::vector<Site> sites_;
    std::vector<uint32_t> changed_;
    BlockTable blocks_;
    // The latest event's block, if that was an allocation. A temporary never enters the table.
    Block newest_;
    absl::flat_hash_map<uint16_t, HeldBlock> held_;

    uint64_t live_ = 0;
    uint64_t peak_ = 0;
    bool is_at_peak_ = false;
    uint64_t moment_ = 1;
    uint64_t first_moment_ = 1;  // Of this step.
    profile::Time peak_time_ = 0;

    profile::Time start_;
    profile::Time step_start_;
    profile::Time time_;  // Of the latest event.
    uint32_t milliseconds_ = 0;
    uint64_t live_at_step_start_ = 0;
    uint64_t events_in_step_ = 0;
    uint32_t exact_events_;
    uint64_t allocations_ = 0;
    uint64_t unknown_frees_ = 0;
};

}  // namespace sonde::capture
