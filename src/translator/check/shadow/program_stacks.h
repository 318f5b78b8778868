// The ranges of memory that are known to be stacks.
#pragma once

#include "translator/check/state.h"

namespace sonde::translator {

// For VALGRIND_STACK_REGISTER and its kin. The first gives a number other than 0.
uint64_t register_stack(wire::AddressRange range);
void change_stack(uint64_t number, wire::AddressRange range);
void deregister_stack(uint64_t number);

// These find the stack that a new thread starts on.
void note_stack_mapping(wire::AddressRange range);
wire::AddressRange stack_below(uint64_t top);

// The one that the thread is running on. Empty if it is not known.
wire::AddressRange running_stack(Thread& thread);

// Which thread's stack an address is in, or 0.
int32_t owner_of_stack(uint64_t address);
void add_thread_stack(Thread& thread);
void remove_thread_stack(Thread& thread);
void forget_thread_stacks();  // In the child of a fork.

extern Lock program_stacks_lock;

}  // namespace sonde::translator
