// Numbers the program's stacks of calls, and tells the recorder of each new one.
#pragma once

#include "translator/check/state.h"

namespace sonde::translator {

void start_stacks();

// The stack that starts at Thread::pc. In a system call or a request, which that has passed, it
// starts within the instruction itself.
wire::StackNumber current_stack(Thread& thread);
wire::StackNumber stack_of_one(uint64_t address);

// Addresses may now mean other code, so no stack from before is given again.
void forget_stacks();

extern Lock stacks_lock;

}  // namespace sonde::translator
