// The value shadow of a large block starts as undefined, and to fill all of it would cost as much
// memory as the block, which the program may never use. So it is left inaccessible, and filled a
// piece at a time when it is touched.
#pragma once

#include <cstdint>

#include "translator/check/heap/large_runs.h"
#include "translator/support/lock.h"

namespace sonde::translator {

inline constexpr unsigned least_piece_bits = 15;

// False if there are too many pieces already.
bool defer_values(Run& run);
bool is_mostly_deferred(const Run& run);
// The shadow of a run that had pieces is then ordinary memory again, and all 0.
void drop_deferred_values(Run& run);

// For the signal handler. False unless that is an address in the shadow of a run.
bool fill_deferred_values(uint64_t shadow_address);
// Spares those pieces that lie wholly in the range from being filled.
void define_deferred_values(uint64_t start, uint64_t size);

extern Lock deferred_lock;

}  // namespace sonde::translator
