// What happens to the contexts at a call and at a return: in generated routines, and in their slow
// twins, which the dispatcher and --time use.
#pragma once

#include "translator/core/tool.h"

namespace sonde::translator {

// A tag holds a number, and above it the instructions of the run that ends there.
inline constexpr int tag_number_bits = 24;

enum class Arrival : uint8_t { uncounted, side_entry, call };

void write_entrances(Assembler& code);

Code entrance_routine(bool makes_frame, bool keeps_flags, Arrival arrival);
Code return_routine_for(bool is_counted);

// `frame` is null for a tail call.
void arrive(Thread& thread, uint32_t call, Frame* frame, Arrival arrival);
void depart(Thread& thread, const Frame& frame);

}  // namespace sonde::translator
