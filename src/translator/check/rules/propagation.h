// Follows undefined bits through one instruction, and reports those that decide where the program
// goes or which memory it touches. Only instructions that meet such a bit come here.
#pragma once

#include "translator/check/code/step.h"
#include "translator/check/state.h"

namespace sonde::translator {

// It checks the accesses too.
void propagate(Thread& thread, const Step& step);

}  // namespace sonde::translator
