// The program's exit, and what it asks for through sonde.h.
#pragma once

#include <cstddef>

extern "C" [[gnu::visibility("default")]] int sonde_entry(int code, const void* pointer,
                                                          size_t size);

namespace sonde::agent {

// Has the recorder look at the process once every exit handler and destructor has run. Those
// that were registered before this call run after it.
void watch_for_exit();

void find_exits();

// Lets sonde.h reach `sonde_entry` from an executable whose linker left the loader no way to.
void offer_entry();

}  // namespace sonde::agent
