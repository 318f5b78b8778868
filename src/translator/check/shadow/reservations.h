// The addresses of layout.h, and what the program's own mappings do to them.
#pragma once

#include <optional>

#include "translator/check/state.h"
#include "translator/kernel/system_calls.h"

#include <sys/mman.h>

namespace sonde::translator {

// Ends the process with the reason if it cannot.
void reserve_shadows();
inline uint64_t shadow_bytes = 0;  // From `hints_start`.

// Makes a part of the heap usable as it grows from `old_end` to `end`.
void extend_heap(uint64_t old_end, uint64_t end);

inline constexpr int writable = PROT_READ | PROT_WRITE;

// Puts new memory in the place of a part of the heap or of a shadow. The result is mmap's.
long map_over(uint64_t start, uint64_t size, int protection, int flags = MAP_NORESERVE);

// The program has nothing there, although Sonde may.
bool is_reserved(uint64_t address);
// Ends a service with the fault that an access there would raise natively.
[[noreturn]] void refuse_access(Thread& thread, uint64_t address);

// Gives an error for a fixed mapping that would replace shadow in use.
std::optional<long> prepare_for_mapping(const SystemCall& call);
// New and removed memory starts again as addressable and defined.
void note_mapping_call(const SystemCall& call, long result);

}  // namespace sonde::translator
