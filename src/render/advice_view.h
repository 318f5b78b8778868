#pragma once

#include <string>

#include "analysis/origins.h"
#include "render/views.h"

namespace sonde::render {

// What to try, with the evidence and the cost at stake.
std::string advice_view(const analysis::Selection& selection, const ViewOptions& options);
// The keys that it adds to the JSON.
std::string advice_json(const analysis::Selection& selection, const ViewOptions& options);

// The first three findings, a line each, for the summary. Nothing if there are none.
void add_top_advice(Page& page, const analysis::Selection& selection,
                    const analysis::Origins& origins);

}  // namespace sonde::render
