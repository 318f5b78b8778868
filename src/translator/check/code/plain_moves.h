// The rules of the commonest instructions that meet undefined bits, as code in line: copies, which
// carry padding about, and the masks that pick a bit-field out of its word. For the careful variant
// of a block, where no origins are tracked.
#pragma once

#include "translator/check/code/probe_code.h"
#include "translator/check/code/step.h"

namespace sonde::translator {

// Inside a DecoderScope.
bool is_plain_move(const Instruction& instruction, Step& step);

// It follows the test of the hints, and takes the place of the others.
void write_plain_move(Checkpoint& point, ShadowPointer& pointer, const Step& step);

}  // namespace sonde::translator
