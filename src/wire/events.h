// The records in a ring. Each is a run of 64-bit words, whose first has the kind in its top bits.
//
// Order. A free is published before the real call and an allocation after it, so whenever one
// thread's event depends on another's (the same address, or the program's own synchronisation), the
// earlier one is already in its ring. Events carry the value of a counter that each process image
// has. A thread that finds the counter as it left it keeps its stamp; otherwise it increments the
// counter and writes a `stamp` record. So a thread that allocates alone pays for one load.
//
// The recorder increments the counter too, then reads the rings, and applies in order of stamps all
// that is older than its own increment. Anything of that age which it misses was still unpublished
// at the increment, so nothing that it applies can depend on it. Hence the recorder never waits for
// a suspended or dead thread, and no thread waits for another.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace sonde::wire {

enum class Kind : uint8_t {
    // value: the stamp of the records that follow.
    stamp = 1,
    // value: the address. Then a word with the size and `kept`, then `count` return addresses.
    // The stack is the first `kept` frames of the thread's previous one, and then those.
    allocate,
    // value: the address.
    free,
    // value: the address of a block that realloc may free. The next `reallocate` or `free_held`
    // does so, and `keep_held` says that the call failed.
    hold,
    reallocate,  // As `allocate`.
    free_held,
    keep_held,
    // value: `kept`. Then `count` return addresses. For stacks too deep for one `allocate`.
    frames,
    // These four are followed by `count` words that hold a struct.
    hello,
    load,
    unload,
    request,
    // As `allocate`, for pages. It replaces whatever was mapped there.
    map,
    // value: the address. Then a word with the length.
    unmap,
    // As `allocate`, from a ring that a thread keeps for its signal handlers. value: the
    // interrupted
    // instruction, or 0 for time that no sample covered. The size is CPU time, in nanoseconds.
    sample,
};

inline constexpr uint64_t value_mask = (uint64_t{1} << 48) - 1;

constexpr uint64_t first_word(Kind kind, uint64_t count, uint64_t value) {
    return uint64_t{static_cast<uint8_t>(kind)} << 60 | count << 48 | (value & value_mask);
}
constexpr Kind kind_of(uint64_t word) { return static_cast<Kind>(word >> 60); }
constexpr uint32_t count_of(uint64_t word) { return word >> 48 & 0xfff; }
constexpr uint64_t value_of(uint64_t word) { return word & value_mask; }

inline constexpr size_t most_frames_per_record = 256;
inline constexpr size_t most_frames = size_t{1} << 19;
// As `kept` in an `allocate`: the whole previous stack.
inline constexpr uint64_t keep_all = 0xffff;

constexpr uint64_t size_word(uint64_t size, uint64_t kept) {
    return kept << 48 | (size & value_mask);
}
constexpr uint64_t kept_of(uint64_t size_word) { return size_word >> 48; }

// The first record of a process image. The sender waits until it has been read.
struct Hello {
    uint32_t parent_pid;
    uint16_t is_fork;
    uint16_t has_own_malloc;  // The executable defines malloc, and may never call the next one.
    uint16_t has_other_allocator;  // Than glibc's.
    uint16_t tracks_pages;
    // Ids in slots are as the process sees them. These two let the recorder find it all the same.
    uint64_t pid_namespace;   // An inode number, or 0 if /proc is out of reach.
    uint64_t number_address;  // Where the process keeps its image's number.
};

// Something that the program does or asks for. A mark's name follows.
struct Request {
    // The sender of all but a mark waits until it has been served. A crash follows a `sample` of no
    // time, which gives its stack. So does a SIGABRT that the program handles, and may survive.
    enum class Kind : uint64_t { exit, scan, mark, pause, resume, crash, handled_abort };
    Kind kind;
    // By DWARF number, and 0 where unknown: those of the innermost frame that is the program's.
    std::array<uint64_t, 17> registers;
    uint64_t thread_pointer;
    int32_t signal;
    int32_t signal_code;
    uint64_t fault_address;
};

inline constexpr size_t longest_mark = 256;

// Set in the address of a block from the program's own allocator, which may lie at the very start
// of one from malloc.
inline constexpr uint64_t custom_block = uint64_t{1} << 47;

// A module that stacks are about to mention, or that has been unloaded. For `load` the sender waits
// until it has been read, so that the recorder opens the file while it is still mapped.
struct ModuleRecord {
    uint64_t start;
    uint64_t end;
    uint64_t bias;  // Run-time address less link-time address.
    uint32_t build_id_size;
    uint32_t path_size;
    std::array<char, 32> build_id;
    // The path follows, as the loader knows it: empty for the executable.
};

inline constexpr size_t longest_path = 4096;

}  // namespace sonde::wire
