// memcpy, strlen and their kin, in forms that touch only the bytes that the standard lets them.
#pragma once

#include "translator/check/state.h"

namespace sonde::translator {

// Takes the arguments from the thread's registers, and returns the result. It may use the vector
// registers that a call may change. It can fault on the program's memory, and then holds no lock
// and has changed nothing that stops it from starting again.
using TextRoutine = uint64_t (*)(Thread& thread);

// For wire::Hooked::memcpy and those after it.
TextRoutine text_routine(wire::Hooked function);

}  // namespace sonde::translator
