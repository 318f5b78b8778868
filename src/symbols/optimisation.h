#pragma once

#include "symbols/dwarf_file.h"

namespace sonde::symbols {

// Whether the unit of an out-of-line function was surely compiled without optimisation.
bool is_unoptimised(EntryRef function);

}  // namespace sonde::symbols
