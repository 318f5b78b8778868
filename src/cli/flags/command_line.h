#pragma once

namespace sonde::cli {

// Runs the command that the arguments name, and returns the exit status. Throws base::Error.
int run(int argc, const char* const* argv);

}  // namespace sonde::cli
