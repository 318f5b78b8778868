// What a program asks through valgrind.h, memcheck.h and sonde.h.
#pragma once

#include "translator/core/tool.h"

namespace sonde::translator {

// The thread is outside the cache, and holds no lock.
void serve_checking_request(Thread& thread, Request& request);

}  // namespace sonde::translator
