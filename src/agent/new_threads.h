// Gives each new thread, and each forked child, its timer and its signal stack.
#pragma once

namespace sonde::agent {

// Once a session has been joined.
void watch_new_threads();

// For a process that was running before the agent came, whose calls are already bound.
void redirect_thread_creation();

}  // namespace sonde::agent
