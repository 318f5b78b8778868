// The heap over time. Events are folded into steps, each a list of changes by site, so the live
// heap at the end of any step is a sum of rows. The recorder ends a step at every process's
// highest moment: the exact peak is the largest of those sums.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "profile/ids.h"

namespace sonde::profile {

// Class N holds the requests of more than 2^(N-1) and at most 2^N bytes. Class 3 is the smallest,
// and holds those of 0 to 8 bytes.
constexpr uint8_t size_class(uint64_t size) {
    return static_cast<uint8_t>(std::bit_width(std::max<uint64_t>(size, 8) - 1));
}

// Class N holds the blocks that lived less than 10^N ms. The last class has no limit.
inline constexpr uint8_t lifetime_classes = 8;
constexpr uint8_t lifetime_class(uint64_t milliseconds) {
    uint8_t result = 0;
    for (; milliseconds > 0 && result + 1 < lifetime_classes; milliseconds /= 10) ++result;
    return result;
}

// What Massif adds to a block: 8 bytes of bookkeeping, and rounding up to 16.
constexpr uint32_t extra_bytes(uint64_t size) { return 8 + (-size & 15); }

// Mapped pages are kept as blocks are, in sites and steps of their own. Their rows count calls and
// bytes, a partial unmap is a free of so many bytes, and they have no extra bytes or lifetimes.
enum class Pool : uint8_t { heap, pages };

// Where blocks come from. Keying by size class makes the size histogram a sum over sites.
struct HeapSite {
    ThreadId thread{};  // The thread that allocated, whichever one frees.
    StackId stack = StackId::empty;
    uint8_t size_class = 0;
    Pool pool = Pool::heap;

    bool operator==(const HeapSite&) const = default;
};

// What happened to one site's blocks during one step.
struct HeapRow {
    SiteId site{};
    uint32_t allocations = 0;
    uint32_t frees = 0;
    uint32_t temporaries = 0;  // Frees that were the process's next event after the allocation.
    uint64_t allocated = 0;    // Requested bytes.
    uint64_t freed = 0;
    uint32_t extra_allocated = 0;
    uint32_t extra_freed = 0;

    bool operator==(const HeapRow&) const = default;
};

// How many of the blocks that a site had freed during one step lived for how long.
struct LifetimeRow {
    SiteId site{};
    uint32_t blocks = 0;
    uint8_t lifetime_class = 0;

    bool operator==(const LifetimeRow&) const = default;
};

// Steps take their rows in turn from `Profile::heap_rows` and `Profile::lifetime_rows`. The steps
// of one process are in order of time.
struct HeapStep {
    Time time = 0;  // When it ended.
    ProcessId process{};
    uint32_t row_count = 0;
    uint32_t lifetime_count = 0;
    Pool pool = Pool::heap;  // That of all its rows' sites.
    // It starts a part of a rotated run, and its rows allocate all that earlier parts left live.
    bool is_opening = false;

    bool operator==(const HeapStep&) const = default;
};

}  // namespace sonde::profile
