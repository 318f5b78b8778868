// What the reading commands share.
#pragma once

#include <string>
#include <vector>

#include "analysis/filter.h"
#include "profile/profile.h"

namespace sonde::cli {

struct InputOptions {
    std::vector<std::string> files;
    std::string metric;  // Empty for the default.
    analysis::Filter filter;
};

// The `.sonde` file in a directory that was written last. Throws base::Error if there is none.
std::string newest_recording(const std::string& directory);

// The files that were named, or else the newest recording in the working directory.
std::vector<std::string> input_files(const InputOptions& options);

enum class Names { mangled, demangled };

// Reads and sums the files, of which "-" is standard input. Throws base::Error.
profile::Profile load(const std::vector<std::string>& files, Names names = Names::demangled);

}  // namespace sonde::cli
