// The requests of callgrind.h, cachegrind.h and sonde.h, and the state that they switch.
#pragma once

#include "translator/core/tool.h"

namespace sonde::translator {

void start_requests();
void serve_counting_request(Thread& thread, Request& request);

// Whether requests let the thread count. --only can still hold it back.
bool is_switched_on(Thread& thread);

}  // namespace sonde::translator
