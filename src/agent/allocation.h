#pragma once

#include "agent/thread.h"

namespace sonde::agent {

// Walks the stack from the wrapper's caller and publishes an `allocate`, `reallocate` or `map`.
void record_allocation(Thread& thread, wire::Kind kind, uint64_t block, size_t size,
                       const CallFrame* call);

// The same for a `sample`, from the registers that a signal interrupted.
void record_sample(Thread& thread, const unwind::Registers& registers, uint64_t time);

}  // namespace sonde::agent
