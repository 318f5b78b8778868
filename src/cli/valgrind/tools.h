// The tools of `sonde-valgrind`. Each runs the command to its end, and throws base::Error if it
// does not start. In the outcome, `ending` has a signal only if Sonde should die of it too.
#pragma once

#include "capture/record.h"
#include "cli/valgrind/voice.h"

namespace sonde::cli {

capture::Outcome run_memcheck(const Invocation& invocation, Voice& voice);
capture::Outcome run_massif(const Choices& choices, Voice& voice);
capture::Outcome run_page_massif(const Choices& choices, Voice& voice);
// Callgrind or Cachegrind.
capture::Outcome run_grind(const Choices& choices, Voice& voice);
capture::Outcome run_no_tool(const Choices& choices, Voice& voice);

}  // namespace sonde::cli
