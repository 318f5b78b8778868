// `sonde count`. wire/counts.h says what it leaves for the recorder.
//
// Only a block's exits count: one counter says how often each was taken, and the static events of
// the run go into a pending sum, which the next call or return adds to the context.
#pragma once

#include "translator/core/tool.h"

namespace sonde::translator {

Tool& choose_counting(const wire::CountSettings& chosen);

}  // namespace sonde::translator
