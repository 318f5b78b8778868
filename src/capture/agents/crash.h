#pragma once

#include "profile/cost.h"
#include "wire/events.h"

namespace sonde::capture {

// An error of the kind "crash", with its text and address.
profile::Error describe_crash(const wire::Request& crash);
profile::Error describe_crash(int signal, int code, uint64_t address, uint64_t stack_pointer);

// Whether the signal is one that says that the program has gone wrong.
bool is_fault(int signal);

}  // namespace sonde::capture
