// An exported page's costs by stack, thread and time. Each function writes the keys of the part
// that viewer/src/offline/costs.ts names after it. The selection is of the whole run.
#pragma once

#include <array>
#include <vector>

#include "analysis/selection.h"
#include "server/offline_stacks.h"
#include "server/reply.h"

namespace sonde::server {

// A part of the run can have a scan although all of it has none: an image that was later replaced.
std::vector<analysis::Measure> possible_measures(const analysis::Selection& selection);

void write_page_run(Reply& reply, const analysis::Selection& selection);
void write_page_samples(Reply& reply, const profile::Profile& profile, const PageStacks& stacks);

class PageHeap {
public:
    // Both arguments must outlive this.
    PageHeap(const analysis::Selection& selection, const PageStacks& stacks);

    void write(Reply& reply) const;
    void write_lifetimes(Reply& reply) const;

private:
    // One site in one step.
    struct Cell {
        uint32_t site = 0;
        uint32_t step = 0;
        int64_t allocations = 0;
        int64_t frees = 0;
        int64_t temporaries = 0;
        uint64_t allocated = 0;
        uint64_t freed = 0;
        std::array<int64_t, profile::lifetime_classes> lifetimes{};
    };

    void gather_cells();
    void write_steps(Reply& reply) const;
    void write_sites_and_cells(Reply& reply) const;
    void write_scans(Reply& reply) const;

    const analysis::Selection& selection_;
    const profile::Profile& profile_;
    const PageStacks& stacks_;
    std::vector<profile::SiteId> sites_;  // Those that the shape keeps, by stack.
    base::Table<profile::SiteId, uint32_t> numbers_;
    std::vector<Cell> cells_;  // By site and then step.
};

}  // namespace sonde::server
