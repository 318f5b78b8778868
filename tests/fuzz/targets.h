// Each target gives some bytes to one parser, and uses what comes of them. It may throw
// base::Error. Anything else that it throws is a fault. docs/fuzzing.md has the rest.
#pragma once

#include <string_view>

namespace sonde::fuzz {

// A recording or another tool's file, through to some of its views.
void read_profile(std::string_view bytes);

// Requests to the viewer, one on each line, about the file that the first line names.
void ask_viewer(std::string_view text);

void read_elf(std::string_view bytes);
// An .eh_frame section, which unwinds its own bytes as a stack.
void read_call_frames(std::string_view bytes);
// Both /proc/kallsyms and perf-PID.map.
void read_symbol_lists(std::string_view text);
void read_core(std::string_view bytes);

// Both Valgrind's and LeakSanitizer's.
void read_suppressions(std::string_view text);

}  // namespace sonde::fuzz
