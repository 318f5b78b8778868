// The wrappers of malloc and its kin. Each forwards to the allocator that the program would use.
#pragma once

namespace sonde::agent {

void find_allocator();

// Catches the calls that exporting a function does not: those of libraries loaded with
// RTLD_DEEPBIND, and those of a replacement allocator's other functions.
void redirect_allocator();

}  // namespace sonde::agent
