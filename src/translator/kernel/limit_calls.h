#pragma once

#include "translator/kernel/system_calls.h"

namespace sonde::translator {

// For getrlimit, setrlimit and prlimit64. support/limits.h gives the reason.
long change_limit(Thread& thread, const SystemCall& call);

}  // namespace sonde::translator
