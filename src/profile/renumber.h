#pragma once

#include "profile/profile.h"

namespace sonde::profile {

// Passes each id of a stack, process, thread or site through `new_id`, in all the tables that
// measure something. `tables` is a Profile, or has tables of the same names.
void renumber_measurements(auto& tables, auto&& new_id) {
    const auto change = [&](auto&... ids) { ((ids = new_id(ids)), ...); };
    for (Usage& row : tables.usage) change(row.process);
    for (MemorySplit& row : tables.memory_splits) change(row.process);
    for (Mark& row : tables.marks) change(row.thread);
    for (Sample& row : tables.samples) change(row.thread, row.stack);
    for (Error& row : tables.errors) {
        change(row.thread, row.stack);
        for (Error::Related& related : row.related) change(related.stack);
    }
    for (CheckTotals& row : tables.check_totals) change(row.process);
    for (UnclosedDescriptor& row : tables.unclosed_descriptors) change(row.process, row.stack);
    for (Execution& row : tables.executions) change(row.thread);
    for (InstructionEvent& row : tables.instruction_events) change(row.thread);
    for (LeftoverArc& row : tables.leftover_arcs) change(row.thread);
    for (CallTimes& row : tables.call_times) change(row.thread);
    for (Zeroing& row : tables.zeroings) change(row.process);
    for (HeapStep& row : tables.heap_steps) change(row.process);
    for (HeapRow& row : tables.heap_rows) change(row.site);
    for (LifetimeRow& row : tables.lifetime_rows) change(row.site);
    for (LeakScan& row : tables.leak_scans) change(row.process);
    for (LeakRow& row : tables.leak_rows) {
        change(row.site);
        if (row.holder) change(*row.holder);
    }
}

// What a site holds, as the sum of its rows.
struct LiveBlocks {
    int64_t blocks = 0;
    int64_t bytes = 0;
    int64_t extra = 0;

    void add(const HeapRow& row, int sign = 1) {
        blocks += sign * (int64_t{row.allocations} - row.frees);
        bytes += sign * static_cast<int64_t>(row.allocated - row.freed);
        extra += sign * (int64_t{row.extra_allocated} - row.extra_freed);
    }

    // An unmap can split a mapping, so only a heap's blocks add up.
    bool is_empty(Pool pool) const { return bytes == 0 && (pool != Pool::heap || blocks == 0); }

    // The row that leads to this from nothing.
    HeapRow as_row(SiteId site) const {
        const auto gain = [](int64_t change) {
            return static_cast<uint64_t>(std::max<int64_t>(change, 0));
        };
        return {.site = site,
                .allocations = static_cast<uint32_t>(gain(blocks)),
                .frees = static_cast<uint32_t>(gain(-blocks)),
                .allocated = gain(bytes),
                .freed = gain(-bytes),
                .extra_allocated = static_cast<uint32_t>(gain(extra)),
                .extra_freed = static_cast<uint32_t>(gain(-extra))};
    }
};

}  // namespace sonde::profile
