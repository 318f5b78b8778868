// The names of functions and of the process, which Heaptrack and Massif give in the same way.
#pragma once

#include <string_view>

#include "profile/profile.h"

namespace sonde::formats {

// Without what marks a compiler's clone or glibc's internal alias, as in a recording.
std::string_view as_sonde_names_it(std::string_view name);

// Names the profile's one process and thread after its command, and says that its heap was seen.
void describe_heap_process(profile::Profile& profile);

}  // namespace sonde::formats
