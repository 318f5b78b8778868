// Folds one pool's changes into steps.
//
// The exact peak costs O(1) a change. When the pool first shrinks after a new maximum, the moment
// gets a number; a site that then changes for the first time under that number saves its row. On
// closing, the saved rows make a step that ends at the peak, and the remainder make another.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "capture/journal.h"
#include "profile/renumber.h"

namespace sonde::capture {

class StepWriter {
public:
    struct Amount {
        uint64_t bytes = 0;
        uint32_t blocks = 1;
        uint32_t extra = 0;
    };

    StepWriter(Journal& journal, profile::ProcessId process, profile::Pool pool,
               profile::Time start)
        : journal_(journal),
          process_(process),
          pool_(pool),
          start_(start),
          step_start_(start),
          time_(start) {}

    // Returns the index by which the other calls know the site.
    uint32_t add_site(profile::SiteId id);
    profile::SiteId id_of(uint32_t site) const { return sites_[site].row.site; }
    size_t site_count() const { return sites_.size(); }
    // The site will not grow again. Once it is empty it is spent, and its index is given out anew.
    void retire_site(uint32_t site);
    // All sites are spent. Nothing may follow.
    void abandon_sites();

    // Dates the next `count` changes.
    void advance(profile::Time now, size_t count) {
        time_ = std::max(time_, now);
        changes_in_step_ += count;
    }
    profile::Time time() const { return time_; }
    uint64_t live() const { return live_; }

    [[gnu::always_inline]] void grow(uint32_t site, Amount amount) {
        profile::HeapRow& row = change(site).row;
        row.allocations += amount.blocks;
        row.allocated += amount.bytes;
        row.extra_allocated += amount.extra;
        live_ += amount.bytes;
        if (live_ > peak_) {
            peak_ = live_;
            peak_time_ = time_;
            is_at_peak_ = true;
        }
    }

    [[gnu::always_inline]] void shrink(uint32_t index, Amount amount, bool is_temporary = false,
                                       uint32_t lifetime_ms = 0) {
        moment_ += is_at_peak_ ? 1 : 0;
        is_at_peak_ = false;
        Site& site = change(index);
        site.row.frees += amount.blocks;
        site.row.temporaries += is_temporary ? 1 : 0;
        site.row.freed += amount.bytes;
        site.row.extra_freed += amount.extra;
        if (lifetime_ms != 0) site.lifetimes[profile::lifetime_class(lifetime_ms)] += amount.blocks;
        live_ -= amount.bytes;
    }

    // Writes all that has happened since the last step.
    void close_step();

    // Whether the step has lasted long enough, or the pool has changed enough.
    bool is_step_due(profile::Time now) const;

private:
    struct alignas(64) Site {
        profile::HeapRow row;  // Since the step began.
        uint64_t moment = 0;   // `moment_` when it last changed.
        profile::HeapRow row_at_peak;
        // Frees by lifetime class. Those of class 0 are the rest.
        std::array<uint32_t, profile::lifetime_classes> lifetimes{};
        profile::LiveBlocks live;  // When the step began.
        enum : uint8_t { open, retired, spent } state = open;
    };

    [[gnu::always_inline]] Site& change(uint32_t index) {
        Site& site = sites_[index];
        if (site.moment != moment_) [[unlikely]] {
            if (site.moment < first_moment_) changed_.push_back(index);
            site.moment = moment_;
            site.row_at_peak = site.row;
        }
        return site;
    }

    void write_lifetimes(Site& site);
    void spend_if_empty(uint32_t index);

    Journal& journal_;
    profile::ProcessId process_;
    profile::Pool pool_;
    std::vector<Site> sites_;
    std::vector<uint32_t> changed_;
    std::vector<uint32_t> spent_;

    uint64_t live_ = 0;
    uint64_t peak_ = 0;
    bool is_at_peak_ = false;
    uint64_t moment_ = 1;
    uint64_t first_moment_ = 1;  // Of this step.
    profile::Time peak_time_ = 0;

    profile::Time start_;
    profile::Time step_start_;
    profile::Time time_;  // Of the latest change.
    uint64_t live_at_step_start_ = 0;
    uint64_t changes_in_step_ = 0;
};

}  // namespace sonde::capture
