// What a recording says of a heap, and a slow ledger that says what it should.
#pragma once

#include <gtest/gtest.h>

#include <map>

#include "store/batch.h"

namespace sonde::capture {

struct SiteTotals {
    uint64_t allocations = 0;
    uint64_t frees = 0;
    uint64_t temporaries = 0;
    uint64_t allocated = 0;
    uint64_t live = 0;
    uint64_t live_extra = 0;
    uint64_t at_peak = 0;
    std::array<uint64_t, profile::lifetime_classes> lifetimes{};

    bool operator==(const SiteTotals&) const = default;
};

inline void PrintTo(const SiteTotals& site, std::ostream* out) {
    *out << site.allocations << " allocations, " << site.frees << " frees, " << site.temporaries
         << " temporaries, " << site.live << " live, " << site.at_peak << " at the peak";
}

struct HeapTotals {
    std::map<uint64_t, SiteTotals> sites;
    uint64_t live = 0;
    uint64_t peak = 0;

    void note_peak() {
        if (live <= peak) return;
        peak = live;
        for (auto& [key, site] : sites) site.at_peak = site.live;
    }
};

// Sums the steps of one process, as a reader does. `key_of` groups the sites.
template <class KeyOf>
HeapTotals sum_steps(const store::Batch& batch, KeyOf key_of) {
    HeapTotals totals;
    size_t rows = 0;
    size_t lifetimes = 0;
    profile::Time time = 0;
    for (const profile::HeapStep& step : batch.heap_steps) {
        EXPECT_GE(step.time, time);
        time = step.time;
        for (uint32_t i = 0; i < step.row_count; ++i) {
            const profile::HeapRow& row = batch.heap_rows.at(rows++);
            SiteTotals& site = totals.sites[key_of(row.site)];
            site.allocations += row.allocations;
            site.frees += row.frees;
            site.temporaries += row.temporaries;
            site.allocated += row.allocated;
            site.live += row.allocated - row.freed;
            site.live_extra += uint64_t{row.extra_allocated} - row.extra_freed;
            totals.live += row.allocated - row.freed;
            EXPECT_LE(site.frees, site.allocations);
        }
        for (uint32_t i = 0; i < step.lifetime_count; ++i) {
            const profile::LifetimeRow& row = batch.lifetime_rows.at(lifetimes++);
            totals.sites[key_of(row.site)].lifetimes.at(row.lifetime_class) += row.blocks;
        }
        totals.note_peak();
    }
    EXPECT_EQ(rows, batch.heap_rows.size());
    EXPECT_EQ(lifetimes, batch.lifetime_rows.size());
    return totals;
}

inline HeapTotals sum_steps(const store::Batch& batch) {
    return sum_steps(batch, [](profile::SiteId site) { return static_cast<uint64_t>(site); });
}

class NaiveLedger {
public:
    struct Block {
        uint64_t size = 0;
        uint64_t site = 0;
        uint64_t birth = 0;
        uint64_t event = 0;
        bool is_temporary = false;
    };

    void allocate(uint64_t address, uint64_t size, uint64_t key) {
        blocks[address] = {size, key, milliseconds, ++events_};
        SiteTotals& site = totals.sites[key];
        ++site.allocations;
        site.allocated += size;
        site.live += size;
        site.live_extra += profile::extra_bytes(size);
        totals.live += size;
        totals.note_peak();
    }

    // The block's address is free from here on, but its bytes count until `release`.
    Block hold(uint64_t address) {
        Block block = blocks.extract(address).mapped();
        block.is_temporary = block.event == events_++;
        return block;
    }

    void release(const Block& block) {
        ++events_;
        SiteTotals& site = totals.sites[block.site];
        ++site.frees;
        site.temporaries += block.is_temporary ? 1 : 0;
        site.live -= block.size;
        site.live_extra -= profile::extra_bytes(block.size);
        ++site.lifetimes[profile::lifetime_class(milliseconds - block.birth)];
        totals.live -= block.size;
    }

    void keep(uint64_t address, const Block& block) {
        ++events_;
        blocks[address] = block;
    }

    uint64_t milliseconds = 0;
    std::map<uint64_t, Block> blocks;
    HeapTotals totals;

private:
    uint64_t events_ = 0;
};

}  // namespace sonde::capture
