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

// Zeroed pages, or null.
inline void* map_pages(size_t size) {
    return as_mapping(wire::system_call(SYS_mmap, nullptr, size, PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

inline void unmap_pages(void* start, size_t size) { wire::system_call(SYS_munmap, start, size); }

// Whether the word at `address` can be read. The kernel copies a signal mask in before it rejects
// the invalid operation, and every seccomp filter allows this call.
inline bool is_readable(uint64_t address) {
    return address != 0 &&
           wire::system_call(SYS_rt_sigprocmask, -1, address, nullptr, sizeof(uint64_t)) == -EINVAL;
}

}  // namespace sonde::agent
