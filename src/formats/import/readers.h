// Other tools' files. `is_X` tells a format by the start of a file. `read_X` throws base::Error for
// a damaged one, and gives what a cut one holds.
#pragma once

#include <string>
#include <string_view>

#include "formats/import/input.h"
#include "profile/profile.h"
#include "symbols/symbolizer.h"

namespace sonde::formats {

// Where to find the binaries of a source that has addresses but no names.
struct Binaries {
    std::string executable;  // --exe
    std::string sysroot;
    symbols::DebugSearch debug;
};

// Text, where `head` is `Lines::head`. Callgrind's reader also takes Cachegrind's files.
bool is_folded(std::string_view head);
profile::Profile read_folded(Lines& lines);
bool is_perf_script(std::string_view head);
profile::Profile read_perf_script(Lines& lines);
bool is_gdb(std::string_view head);
profile::Profile read_gdb(Lines& lines);
bool is_instruments(std::string_view head);
profile::Profile read_instruments(Lines& lines);
bool is_speedscope(std::string_view head);
profile::Profile read_speedscope(Lines& lines);
bool is_callgrind(std::string_view head);
profile::Profile read_callgrind(Lines& lines);
bool is_gprof(std::string_view head);
profile::Profile read_gprof(Lines& lines);
bool is_massif(std::string_view head);
profile::Profile read_massif(Lines& lines);
bool is_heaptrack(std::string_view head);
profile::Profile read_heaptrack(Lines& lines, Binaries& binaries);

// Binary, where `head` is the first bytes.
bool is_pprof(std::string_view head);
profile::Profile read_pprof(Input& input);
bool is_gmon(std::string_view head);
profile::Profile read_gmon(Input& input, Binaries& binaries);
bool is_perf_data(std::string_view head);
profile::Profile read_perf_data(Input& input, Binaries& binaries);

}  // namespace sonde::formats
