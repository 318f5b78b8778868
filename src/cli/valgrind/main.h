// `sonde-valgrind`: Sonde with Valgrind's command line, output and exit status. It is the same
// program under another name.
#pragma once

namespace sonde::cli {

bool is_run_as_valgrind(int argc, const char* const* argv);

// Returns the exit status, or dies of the signal that killed the program.
int run_as_valgrind(int argc, const char* const* argv);

}  // namespace sonde::cli
