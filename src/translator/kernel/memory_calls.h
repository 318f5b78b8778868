// The system calls that can add, change or remove code.
#pragma once

#include "translator/core/regions.h"
#include "translator/kernel/system_calls.h"

namespace sonde::translator {

long map_memory(Thread& thread, SystemCall call);
long unmap_memory(Thread& thread, const SystemCall& call);
long protect_memory(Thread& thread, SystemCall call);
long remap_memory(Thread& thread, const SystemCall& call);
long move_break(Thread& thread, const SystemCall& call);
long advise_on_memory(Thread& thread, const SystemCall& call);
long attach_shared_memory(Thread& thread, const SystemCall& call);
long detach_shared_memory(Thread& thread, const SystemCall& call);
long lock_all_memory(Thread& thread, const SystemCall& call);

// Records a mapping of the open file. The caller does not hold the translator's lock.
void note_file_mapping(Region region, long descriptor);

// How far below `top` a stack that grows by itself can reach.
uint64_t lowest_stack_address(uint64_t top);

}  // namespace sonde::translator
