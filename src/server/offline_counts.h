// A counted recording's costs by line and by instruction, in an exported page. They are not in its
// stacks, so the page has them ready for each metric. viewer/src/offline/counts.ts reads them.
#pragma once

#include <string_view>

#include "analysis/selection.h"
#include "server/offline_listings.h"
#include "server/offline_parts.h"

namespace sonde::server {

// Adds the parts "jumps-FILTER", and "counts-FILTER-N" for the Nth metric.
void keep_counts(PageData& data, std::string_view filter, const analysis::Selection& selection,
                 const PageCode& code);

}  // namespace sonde::server
