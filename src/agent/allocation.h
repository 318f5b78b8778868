#pragma once

#include "agent/thread.h"

namespace sonde::agent {

// Walks the stack from the wrapper's caller and publishes an `allocate`, `reallocate` or `map`.
void record_allocation(Thread& thread, wire::Kind kind, uint64_t block, size_t size,
                       const CallFrame* call);

}  // namespace sonde::agent
