// Source and assembly, with one metric beside each line.
#pragma once

#include <string>

#include "analysis/listing_parts.h"
#include "render/views.h"

namespace sonde::render {

enum class Medium : bool { terminal, json };

// What each view asks of the analysis.
analysis::ListingOptions lines_options(const ViewOptions& options, Medium medium);
analysis::ListingOptions asm_options(const ViewOptions& options, Medium medium);

std::string lines_view(const analysis::Selection& selection, const ViewOptions& options);
std::string asm_view(const analysis::Selection& selection, const ViewOptions& options);

// As those of view_json.h.
std::string lines_json(const analysis::Selection& selection, const ViewOptions& options);
std::string asm_json(const analysis::Selection& selection, const ViewOptions& options);

}  // namespace sonde::render
