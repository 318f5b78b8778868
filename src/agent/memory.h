// The agent's own memory, and safe looks at the program's.
#pragma once

#include <sys/mman.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>

#include "wire/session.h"
#include "wire/system_call.h"

namespace sonde::agent {

constexpr uint64_t page_start(uint64_t address) { return address & -wire::page_size; }
constexpr uint64_t page_end(uint64_t address) { return page_start(address) + wire::page_size; }

inline void* as_mapping(long result) {
    return result < 0 ? nullptr : reinterpret_cast<void*>(result);
}

// Zeroed memory, aligned to a cache line, or null.
enum class Guard : bool { none, below };
void* allocate_own(size_t size, Guard guard = Guard::none);
// Not for memory with a guard.
void free_own(void* memory);

// The program has called mlockall. Sonde's memory must not use up its allowance.
void unlock_own(void* memory);
void keep_own_unlocked();

inline void unmap_pages(void* start, size_t size) { wire::system_call(SYS_munmap, start, size); }

// Whether the word at `address` can be read. The kernel copies a signal mask in before it rejects
// the invalid operation, and every seccomp filter allows this call.
inline bool is_readable(uint64_t address) {
    return address != 0 &&
           wire::system_call(SYS_rt_sigprocmask, -1, address, nullptr, sizeof(uint64_t)) == -EINVAL;
}

}  // namespace sonde::agent
