// The rules of the commonest instructions that meet undefined bits, as code in line: copies, which
// carry padding about, and the masks and shifts of bit-fields. For the careful variant of a block,
// where no origins are tracked.
#pragma once

#include "translator/check/code/probe_code.h"
#include "translator/check/code/step.h"

namespace sonde::translator {

// Inside a DecoderScope.
bool is_plain_move(const Draft& draft, uint32_t index, Step& step);

// It follows the test of the hints, and takes the place of the others.
void write_plain_move(Checkpoint& point, ShadowPointer& pointer, const Step& step,
                      bool are_flags_read);

}  // namespace sonde::translator
