// Takes over whenever translated code cannot go on by itself.
#pragma once

#include "translator/core/thread.h"

namespace sonde::translator {

// Called by the exit routine, with the program's state in the thread. Returns the code to run.
Code dispatch(Thread& thread);

// Gives the running thread its area, and starts the program at Thread::pc.
[[noreturn]] void run_thread(Thread& thread);

// Gives the running thread an empty area, and tells the tool and the recorder.
void open_thread_area(Thread& thread);

}  // namespace sonde::translator
