// malloc, new and their kin, served from the translator's heap.
#pragma once

#include "translator/check/state.h"

namespace sonde::translator {

// Takes the arguments from the thread's registers, and returns the result. For the functions before
// wire::Hooked::exit.
uint64_t serve_allocator_call(Thread& thread, const wire::Hook& hook);

}  // namespace sonde::translator
