// Reports the stack of a fatal signal. The agent has a handler wherever the program has the default
// action, and wrappers hide it.
#pragma once

namespace sonde::agent {

void find_signal_functions();
void watch_for_crashes();

}  // namespace sonde::agent
