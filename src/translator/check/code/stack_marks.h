// Keeps the shadows in step with the stack pointer: what lies below the red zone gets hints, and a
// new frame is undefined.
#pragma once

#include "translator/check/code/probe_code.h"
#include "translator/core/thread.h"

namespace sonde::translator {

void start_stack_marks(Assembler& code);

// These go before a block's first tests, after an instruction's tests, and after the instruction.
void write_entry_marks(Checkpoint& point, ShadowPointer& pointer, const Draft& draft);
void write_stack_marks(Checkpoint& point, ShadowPointer& pointer, const Draft& draft,
                       uint32_t index);
void write_late_stack_marks(const Draft& draft, uint32_t index);

// For a stack that a thread starts on, or a signal's handler.
void open_stack(uint64_t pointer, uint64_t unused_bytes);

}  // namespace sonde::translator
