#pragma once

#include "profile/cost.h"
#include "wire/events.h"

namespace sonde::capture {

// An error of the kind "crash", with its text and address.
profile::Error describe_crash(const wire::Request& crash);

}  // namespace sonde::capture
