// What `sonde check` records beside its errors and its leak scans. Those hold nothing that was
// suppressed. It has no heap steps, and its heap sites belong to a process's first thread.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profile/ids.h"

namespace sonde::profile {

struct SuppressionUse {
    std::string name;
    std::string file;
    uint32_t line = 0;   // Of its name.
    uint64_t count = 0;  // Errors, or loss records.
    uint64_t bytes = 0;  // These two are for leaks.
    uint64_t blocks = 0;

    bool operator==(const SuppressionUse&) const = default;
};

// A process's totals so far. Its latest row counts.
struct CheckTotals {
    Time time = 0;
    ProcessId process{};
    uint64_t allocations = 0;
    uint64_t frees = 0;
    uint64_t allocated_bytes = 0;
    uint64_t live_bytes = 0;
    uint64_t live_blocks = 0;
    uint64_t suppressed_bytes = 0;  // Of the live ones.
    uint64_t suppressed_blocks = 0;
    uint64_t suppressed_errors = 0;
    uint64_t suppressed_contexts = 0;
    uint64_t unlisted_errors = 0;  // They came after too many different ones, and have no row.
    std::vector<SuppressionUse> suppressions;

    bool operator==(const CheckTotals&) const = default;
};

// One that a process had opened, and left open when it ended.
struct UnclosedDescriptor {
    Time time = 0;
    ProcessId process{};
    StackId stack = StackId::empty;  // Where it was opened.
    uint32_t number = 0;
    std::string name;  // Its path, or its socket's family and addresses.

    bool operator==(const UnclosedDescriptor&) const = default;
};

}  // namespace sonde::profile
