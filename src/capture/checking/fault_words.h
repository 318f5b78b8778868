// What each fault is called. People search for these phrases, and scripts match them, so they are
// Memcheck's.
#pragma once

#include <string>

#include "profile/findings.h"
#include "wire/checks.h"

namespace sonde::capture {

// Fills in the text and the kinds. `text` is the message's.
profile::Finding word_fault(const wire::ErrorMessage& error, const std::string& text);

// Whether its `address` is one whose place helps to explain it.
bool has_telling_address(wire::Fault fault);
bool is_of_undefined_data(wire::Fault fault);

}  // namespace sonde::capture
