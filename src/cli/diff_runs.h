// From the files of one side of a comparison to its runs.
#pragma once

#include <string>
#include <vector>

namespace sonde::cli {

// A run is one file, the parts into which a recording was rotated, or Callgrind's dumps of a
// process.
std::vector<std::vector<std::string>> group_into_runs(const std::vector<std::string>& files);

}  // namespace sonde::cli
