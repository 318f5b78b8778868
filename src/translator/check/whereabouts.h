// Says where an address lies, for a report.
#pragma once

#include "translator/check/state.h"

namespace sonde::translator {

wire::Whereabouts find_whereabouts(Thread& thread, uint64_t address);

}  // namespace sonde::translator
