// From a file's bytes to a profile that is ready for analysis.
#pragma once

#include "formats/import/readers.h"
#include "profile/profile.h"

namespace sonde::formats {

// Reads a file of any known format, which is told by content. Throws base::Error, naming it.
// `needs_only_stacks` leaves out what a counted recording has beside them.
profile::Profile parse(Input& input, Binaries& binaries, bool needs_only_stacks = false);
// The same, but a recording has only the names that its recorder found: see late_names.h.
profile::Profile parse_as_written(Input& input, Binaries& binaries, bool needs_only_stacks);

// Gives every frame at least one function, and every function with lines a file. Analysis relies
// on both, and on `trim_heap_stacks`.
void name_frames(profile::Profile& profile);

// Fills in `Function::name`, and demangles the names of globals in place.
void demangle_names(profile::Profile& profile);

}  // namespace sonde::formats
