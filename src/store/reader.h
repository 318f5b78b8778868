#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "profile/profile.h"

namespace sonde::store {

// Whether these first bytes of a file are a recording's.
bool is_recording(std::string_view bytes);

// A counted recording's tables by instruction and by arc are most of it. Its warnings and crashes
// need only the stacks.
enum class Tables : uint8_t { all, only_stacks };

// Reads a recording up to its last good chunk, and distrusts all of it: every id in the result is
// in range. A cut or damaged file gives an incomplete profile with a warning that says where and
// why. Throws base::Error, naming `path`, if not even the header can be used.
profile::Profile read_recording(std::string_view bytes, const std::string& path,
                                Tables tables = Tables::all);

// The run as the first batch has it, or nothing if these bytes end before that does. Throws
// base::Error if they are no recording's, or damaged.
std::optional<profile::Run> read_first_run(std::string_view bytes);

}  // namespace sonde::store
