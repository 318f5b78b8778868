// What `sonde check` adds to translation.h: its settings, the functions that the translator takes
// over, and its messages. The translator finds faults and keeps the heap. The recorder names,
// suppresses and prints them, and scans for leaks.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "wire/hooks.h"

namespace sonde::wire {

enum class CheckMode : uint8_t {
    off,
    addresses,
    definedness,   // And addresses.
    heap_profile,  // Nothing is checked. Instructions are counted, and HeapEventMessages sent.
};

inline constexpr uint32_t most_stack_depth = 500;

struct CheckSettings {
    CheckMode mode = CheckMode::off;
    bool tracks_origins = false;
    bool tracks_descriptors = false;
    bool allows_partial_loads = true;
    bool frees_libc_memory = true;  // When a process with one thread has called `exit`.
    bool frees_libstdcxx_memory = true;
    bool reports_inherited_blocks = false;  // A fork also counts what its parent allocated.
    int16_t malloc_fill = -1;               // A byte, or -1.
    int16_t free_fill = -1;
    uint32_t stack_depth = 24;  // In addresses, of which the first counts too.
    uint32_t redzone_bytes = 16;
    uint32_t alignment = 16;
    uint64_t quarantine_bytes = 20'000'000;
};

// Stacks are numbered from 1 in each image, and a fork keeps its parent's. 0 is none.
using StackNumber = uint32_t;

// Then its addresses, as uint64_t, innermost first. The first is that of an instruction, or of a
// Hook. The others are return addresses. It comes before any use of its number.
struct StackMessage {
    StackNumber number;
    uint32_t is_cut;  // There were more frames than `stack_depth`.
};

enum class Family : uint8_t { malloc, scalar_new, array_new, custom, any };

// The comments say what an ErrorMessage holds besides its stack.
enum class Fault : uint8_t {
    invalid_read,          // address, size
    invalid_write,         // address, size
    invalid_jump,          // address
    invalid_free,          // address
    mismatched_free,       // address
    mismatched_size,       // address; size: what a sized delete was given
    mismatched_alignment,  // address; size: the delete's alignment; other: the new's. 0 is none
    invalid_alignment,     // size: the alignment; text: the function
    negative_size,         // size; text: "FUNCTION ARGUMENT"
    realloc_to_zero,       // address
    overlap,               // address: the target; other: the source; size or 0; text: the function
    // Of system calls. The text is as "write(buf)". `address` is the first bad byte.
    unaddressable_input,
    unaddressable_output,
    undefined_input,
    undefined_argument,  // The register itself. No address.
    undefined_condition,
    undefined_value,        // size. It forms an address.
    unaddressable_checked,  // address. Found by a client request.
    undefined_checked,      // address
    invalid_pool,           // address
    closed_twice,           // size: the descriptor. Whereabouts has the stacks of open and close
    invalid_descriptor,     // size: the descriptor, as a signed number
};

struct Whereabouts {
    enum class Kind : uint8_t {
        unknown,  // The recorder may know it as a module's data, or as some other mapping.
        live_block,
        freed_block,
        named_block,  // By VALGRIND_CREATE_BLOCK. `name` says what it is.
        stack,        // `start` is the stack pointer if the stack is the faulting thread's, or 0.
    };
    Kind kind;
    Family family;
    int32_t tid;     // Whose stack it is.
    uint64_t start;  // Of the block. The address can lie before or after it.
    uint64_t size;
    StackNumber allocated;
    StackNumber freed;
    std::array<char, 64> name;
};

// Where an undefined value came from.
struct Origin {
    enum class Kind : uint8_t { unknown, heap, stack, request };
    Kind kind;
    StackNumber stack;
};

inline constexpr uint32_t most_errors = 1 << 16;

// Then its text. It is sent the first time that an image meets this fault, size and text with this
// stack. ImageChecks::counts[number] counts all times, and is 1 by now. Its answer is a Verdict.
struct ErrorMessage {
    uint32_t number;
    uint32_t thread_area;
    Fault fault;
    StackNumber stack;
    uint64_t address;
    uint64_t size;
    uint64_t other;
    Whereabouts whereabouts;
    Origin origin;
};

enum class Verdict : uint8_t {
    go_on,
    stop,  // The process stops as by SIGSTOP, and the thread has the program's own registers.
};

// Some items in the target's own memory, which the recorder reads from there.
struct RemoteArray {
    uint64_t address;
    uint64_t count;
};

// A custom block can lie inside another block.
struct LiveBlock {
    uint64_t start;
    uint64_t size;
    StackNumber stack;
    Family family;
    bool is_inherited;  // It was allocated before the fork that made this image.
};

struct StoppedThread {
    int32_t tid;  // As the process sees it.
    uint32_t thread_area;
    uint64_t live_stack;  // Its stack holds nothing of the program's below this.
    uint64_t thread_pointer;
    // The general registers, and then the low 128 bits of the first 16 vector registers. Those that
    // are unknown or dead are 0.
    std::array<uint64_t, 48> registers;
};

struct AddressRange {
    uint64_t start;
    uint64_t end;
};

struct OpenDescriptor {
    int32_t number;
    StackNumber opened;
};

struct HeapTotals {
    uint64_t allocations;
    uint64_t frees;
    uint64_t allocated_bytes;
};

// All threads stand still until it has been read. One of the first two causes comes just before
// the image's `exiting` or `crash`, or before its last thread ends. The answer to a request is the
// bytes, and then the blocks, that are definitely or indirectly lost, possibly lost, reachable and
// suppressed.
struct ScanMessage {
    enum class Cause : uint8_t { exit, signal, request };
    Cause cause;
    uint8_t is_summary;  // These two are the arguments of VALGRIND_DO_LEAK_CHECK and its kin.
    uint8_t delta;       // 0 for all records, 1 for those that grew, 2 changed, 3 new.
    uint32_t thread_area;
    HeapTotals totals;        // They go on from the parent's in a fork.
    RemoteArray blocks;       // LiveBlock, in no order.
    RemoteArray threads;      // StoppedThread.
    RemoteArray not_roots;    // AddressRange: the translator's memory, and the heap's.
    RemoteArray descriptors;  // OpenDescriptor, for those that this image opened.
};

// Then a text. A client request that only the recorder can serve. The answer is its result.
struct ServiceMessage {
    enum class Kind : uint8_t {
        count_errors,  // Those that were not suppressed.
        print,         // The text, and then the stack if there is one.
        mark,          // As sonde_mark.
    };
    Kind kind;
    uint32_t thread_area;
    StackNumber stack;
};

// For CheckMode::heap_profile. A reallocation is one event with both blocks.
struct HeapEventMessage {
    uint64_t instructions;  // That the process's threads had run at their last events.
    uint64_t freed;         // An address, or 0.
    uint64_t freed_size;
    uint64_t allocated;
    uint64_t size;
    StackNumber freed_stack;  // Where the freed block was allocated.
    StackNumber stack;
    uint32_t thread_area;
};

struct ImageChecks {
    uint32_t hook_count;  // Part of the answer to a CodeMessage, like the pieces.
    // Also part of it. Code of the C library, the loader or a stripped static program, whose scans
    // of text may read a little past a block with vectors. Hooks do not need this.
    uint32_t may_scan_past_blocks;
    std::array<Hook, most_hooks> hooks;
    std::atomic<uint64_t> unlisted_errors;  // Those for which there was no number left.
    std::atomic<uint64_t> instructions;     // For heap_profile. It is whole at a ScanMessage.
    std::array<std::atomic<uint64_t>, most_errors> counts;
    // By ZydisMnemonic: how often undefined data met an instruction that has no exact rule.
    std::array<std::atomic<uint64_t>, 4096> imprecise;
};

}  // namespace sonde::wire
