// To the kernel, the process's executable is the translator. The program sees its own.
#pragma once

#include <string_view>

#include "translator/kernel/system_calls.h"

namespace sonde::translator {

using Path = std::array<char, 4096>;

// Empty if /proc cannot tell. It is terminated.
std::string_view path_of_descriptor(long descriptor, Path& buffer);

void set_executable(long descriptor);

// The program's own path if the text at that address names /proc/self/exe, else the address.
uint64_t see_through(uint64_t path);

long read_link(Thread& thread, const SystemCall& call);
// For open, stat and their kin.
long use_path(Thread& thread, SystemCall call);

}  // namespace sonde::translator
