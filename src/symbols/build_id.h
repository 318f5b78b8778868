#pragma once

#include "symbols/bytes.h"

namespace sonde::symbols {

// The bytes of the build id among ELF notes, or none. `alignment` is their section's or segment's.
Region find_build_id(Region notes, uint64_t alignment = 4);

}  // namespace sonde::symbols
