// Where to put breakpoints in one module. Addresses are link-time addresses, sorted and distinct.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/symbolizer.h"

namespace sonde::symbols {

// The entry of every copy of a function, out of line or inlined, so that each call passes one.
// `name` is plain (`push`), qualified in part or whole (`Queue::push`), with or without template
// arguments and parameters, or mangled. An out-of-line copy that keeps its arguments in its frame,
// as at -O0, is entered after its prologue, where they can be read.
std::vector<uint64_t> find_function(Symbolizer& module, std::string_view name);

// The names of the module's functions, qualified and plain, for base::suggest.
std::vector<std::string> list_function_names(Symbolizer& module);

struct LineLocations {
    // The line's lowest statement address in each function or inlined copy.
    std::vector<uint64_t> addresses;
    bool has_file = false;  // Whether the module has code from such a file.
    // If it has, but none on this line: the nearest lines with code, before and after it.
    std::vector<uint32_t> nearest_lines;
};

// `file` is a path, or its last components.
LineLocations find_line(Symbolizer& module, std::string_view file, uint32_t line);

// The last components of the module's source paths, for base::suggest.
std::vector<std::string> list_file_names(Symbolizer& module);

}  // namespace sonde::symbols
