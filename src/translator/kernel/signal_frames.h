// The frame that a handler finds on its stack, laid out as the kernel does.
#pragma once

#include "translator/kernel/signal_handler.h"

namespace sonde::translator {

// As the kernel does in a signal's frame. False if it cannot be written there.
bool save_vectors(const VectorExtent& extent, uint64_t address);

// Of the program at the held signal, without its vector registers.
SignalContext describe_context(Thread& thread);

// Saves the program's state for the held signal, and sets it to the start of the handler.
// False if the frame cannot be written.
bool push_signal_frame(Thread& thread, const SignalAction& action);

// False if the frame is bad. Otherwise `mask` gets the one in it.
bool pop_signal_frame(Thread& thread, SignalSet& mask);

}  // namespace sonde::translator
