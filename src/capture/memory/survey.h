// What each part of a process's address space is for. The kernel knows only files and anonymous
// memory, so the rest is told from where the live blocks are, and from the allocators' habits.
#pragma once

#include <span>
#include <vector>

#include "capture/heap/block_table.h"
#include "capture/memory/remote_memory.h"
#include "capture/process/loaded_modules.h"
#include "profile/run.h"

namespace sonde::capture {

struct Area : MapEntry {
    enum class Purpose : uint8_t {
        module,
        file,
        stack,
        allocator,  // Wholly the allocator's.
        // Anonymous or shared memory. It may hold blocks that glibc mapped one by one, since the
        // kernel joins neighbouring mappings.
        other,
        profiler,
    };
    Purpose purpose = Purpose::other;
};

struct Survey {
    std::vector<Area> areas;  // In order of address. Empty if the process is out of reach.
    std::vector<LoadedModule> modules;
    bool uses_glibc = true;  // As its allocator.

    const Area* area_at(uint64_t address) const;
    // Whether any code but glibc's imports sbrk.
    bool may_call_sbrk() const;
    // As after dlmopen. Sonde sees only the first one's allocator.
    bool has_second_libc() const;
};

// `blocks` are as `HeapLedger::some_blocks` gives them.
Survey survey_memory(RemoteMemory& memory, ModuleCatalog& catalog, std::span<const Block> blocks,
                     bool uses_glibc);

// Fills in the parts only.
profile::MemorySplit split_memory(RemoteMemory& memory, const Survey& survey,
                                  std::span<const Block> blocks);

bool is_session_mapping(const MapEntry& entry);

}  // namespace sonde::capture
