// From the words of a command line to the files that they name.
#pragma once

#include <string>
#include <vector>

namespace sonde::cli {

// The `.sonde` file in a directory that was written last. Throws base::Error if there is none.
std::string newest_recording(const std::string& directory);

// Each word is a file, a directory or a pattern with wildcards. Throws base::Error for a word that
// gives no file.
std::vector<std::string> expand_words(const std::vector<std::string>& words);

// The same, but a file that is named twice counts once.
std::vector<std::string> expand_files(const std::vector<std::string>& words);

}  // namespace sonde::cli
