// One line of source, for an error that is printed while its program runs.
#pragma once

#include <optional>
#include <string>

#include "profile/findings.h"

namespace sonde::formats {

// Without its ending. Nothing if the file cannot be read, or was written after the frame's module.
std::optional<std::string> read_source_line(const profile::NamedFrame& frame);

}  // namespace sonde::formats
