// Gets the code and source that `--view lines` and `--view asm` will show.
#pragma once

#include <string>
#include <vector>

#include "cli/input.h"
#include "render/listing_views.h"

namespace sonde::cli {

inline bool is_listing(std::string_view view) { return view == "lines" || view == "asm"; }

// The input's names must be demangled, but not labelled. Throws base::Error.
void prepare_listing(Input& input, std::string_view view, const render::ViewOptions& options,
                     render::Medium medium, const std::vector<std::string>& source_map);

// Adds the source of a recording's errors. Call it while modules have their true paths.
void prepare_errors(Input& input, const std::vector<std::string>& source_map);

}  // namespace sonde::cli
