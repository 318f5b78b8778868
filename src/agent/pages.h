// Reports mmap, munmap, mremap and brk. glibc calls its own without the PLT, so each function's
// first instructions are overwritten with a jump to a replacement, which stays for good.
#pragma once

namespace sonde::agent {

// No other thread may be within the first bytes of those functions.
void hook_pages();

}  // namespace sonde::agent
