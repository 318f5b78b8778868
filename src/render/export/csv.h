// Views as tables for a spreadsheet, after RFC 4180. Numbers are exact.
#pragma once

#include <string>
#include <string_view>

#include "analysis/selection.h"
#include "render/views.h"

namespace sonde::render {

// Printable and quoted. Text that a spreadsheet would take for a formula gets an apostrophe first.
std::string csv_text(std::string_view bytes);

std::string flat_csv(const analysis::Selection& selection, const ViewOptions& options);
std::string sizes_csv(const analysis::Selection& selection, const ViewOptions& options);
std::string lifetimes_csv(const analysis::Selection& selection, const ViewOptions& options);
std::string timeline_csv(const analysis::Selection& selection, const ViewOptions& options);

}  // namespace sonde::render
