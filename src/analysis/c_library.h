// What a bare name says of a function, for sources that give nothing else.
#pragma once

#include <string_view>

namespace sonde::analysis {

// Without what glibc, the linker and compilers add: "__GI___libc_malloc" and "malloc@plt" are
// "malloc", and "__memcmp_avx2_movbe" is "memcmp".
std::string_view c_name(std::string_view name);

// These two take a `c_name`.
bool is_system_call(std::string_view name);
bool is_c_library_function(std::string_view name);

// One of the functions by which the C runtime starts `main` or a thread.
bool is_startup_name(std::string_view name);

// One of the functions by which Linux is entered, or a frame that is marked as the kernel's.
bool enters_kernel(std::string_view name);

}  // namespace sonde::analysis
