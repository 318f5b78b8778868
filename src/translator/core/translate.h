#pragma once

#include "translator/core/cache.h"

namespace sonde::translator {

// Null if no instruction can be fetched there. It may flush the cache.
Block* translate(uint64_t address, Variant variant);

}  // namespace sonde::translator
