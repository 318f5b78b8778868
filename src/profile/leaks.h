// What scans of a process's memory found out about its live blocks.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "profile/ids.h"

namespace sonde::profile {

enum class LeakKind : uint8_t {
    definite,   // Nothing points to it.
    indirect,   // Only lost blocks point to it.
    possible,   // Every chain of pointers to it has one into the middle of a block.
    reachable,  // A chain of pointers to the starts of blocks leads to it.
};

// Where a chain of pointers starts.
struct Root {
    enum class Kind : uint8_t {
        global,      // `name` is its mangled symbol or, if there is none, "libfoo.so+0x4010".
        stack,       // A thread's stack or registers. `name` is the thread's.
        tls,         // A thread-local variable. `name` is the thread's.
        mapping,     // Memory that the program mapped. `name` is its file, or empty.
        older_heap,  // A block from before a fork or an attach.
    };
    Kind kind = Kind::global;
    std::string name;
    std::string module;  // For a global, the name of its module's file.

    bool operator==(const Root&) const = default;
};

// Some of a site's blocks. A site can have several rows of one kind, which differ in their holders.
struct LeakRow {
    SiteId site{};
    LeakKind kind = LeakKind::definite;
    uint64_t blocks = 0;
    uint64_t bytes = 0;
    // For `possible` and `reachable`: the start of one chain to these blocks. Empty in a row that
    // sums a site's lesser holders.
    std::optional<RootId> root;
    // For those two kinds, the site of the nearest block on that chain that another site allocated,
    // if there is one. For `indirect`, the site of the definitely lost block that holds them.
    std::optional<SiteId> holder;

    bool operator==(const LeakRow&) const = default;
};

// Scans take their rows in turn from `Profile::leak_rows`. Each covers all the live blocks of one
// process, so its latest scan replaces its earlier ones.
struct LeakScan {
    enum class Cause : uint8_t { exit, end_of_recording, request };
    Time time = 0;
    ProcessId process{};
    Cause cause = Cause::exit;
    uint32_t row_count = 0;
    Time duration = 0;  // For how long the process was held.

    bool operator==(const LeakScan&) const = default;
};

}  // namespace sonde::profile
