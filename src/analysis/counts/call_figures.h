// How often each function was called, and for how long.
#pragma once

#include "analysis/selection.h"

namespace sonde::analysis {

// Empty where the source does not count calls.
base::Table<profile::FunctionId, int64_t> calls_by_function(const Selection& selection);

// Of the calls that returned, with their callees. In nanoseconds.
struct CallDuration {
    int64_t returns = 0;
    double shortest = 0;
    double mean = 0;
    double longest = 0;
};

// Empty unless the recording has times, and the filters leave them a meaning.
base::Table<profile::FunctionId, CallDuration> call_durations(const Selection& selection);

}  // namespace sonde::analysis
