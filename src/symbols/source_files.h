// Reads source files, and judges whether each is the one that was compiled.
#pragma once

#include <string>
#include <string_view>

#include "profile/listing.h"
#include "symbols/symbolizer.h"

namespace sonde::symbols {

// What a module says of a file that the code at a file offset is from: a row's `checksum`,
// `is_compilers_checksum` and `built_unix_ns`.
profile::SourceText expect_source(Symbolizer& module, uint64_t file_offset, std::string_view file);

enum class Origin : bool {
    compiler,  // The path is the one in the debug information.
    user,
};

// Reads `path`, and sets `row.check` by what the row expects. A file that is found `older` gives
// the row its checksum. The text ends in a newline, or is empty.
std::string read_source(const std::string& path, Origin origin, profile::SourceText& row);

}  // namespace sonde::symbols
