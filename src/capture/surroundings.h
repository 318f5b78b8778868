#pragma once

#include "capture/clock.h"
#include "capture/options.h"
#include "profile/run.h"

namespace sonde::capture {

// The fields that every kind of run has: what runs, where and when.
profile::Run describe_surroundings(const Options& options, const Clock& clock);

}  // namespace sonde::capture
