// From the words that name one side of a comparison to its runs.
#pragma once

#include <string>
#include <vector>

namespace sonde::cli {

// Each word is a file, a directory or a pattern with wildcards. A file that is named twice counts
// once. Throws base::Error for a word that gives no file.
std::vector<std::string> expand_files(const std::vector<std::string>& words);

// A run is one file, the parts into which a recording was rotated, or Callgrind's dumps of a
// process.
std::vector<std::vector<std::string>> group_into_runs(const std::vector<std::string>& files);

}  // namespace sonde::cli
