// --time. Each call and return reads the time-stamp counter as it starts and as it ends, and the
// time between two of them, less what empty probes measure, goes to the context that ran.
#pragma once

#include "translator/count/state.h"

namespace sonde::translator {

// After the entrances.
void write_calibration(Assembler& code);
// In the running thread, while its clock is stopped. Only the first use measures.
void calibrate(Thread& thread);

// Charges the time since `start_clock`. False if the probe is only being measured.
bool stop_clock(Thread& thread, bool is_probe = true);
void start_clock(Thread& thread, bool is_counted);

// For a call's start, while its coroutine is suspended and when it is resumed.
int64_t shift_start(int64_t started, int64_t picoseconds);

// Keep the durations of calls. The callee's context is the running one in both.
void time_arrival(Thread& thread, uint32_t caller, Frame* frame, bool is_timed);
void time_return(Thread& thread, const Frame& frame);

}  // namespace sonde::translator
