#pragma once

#include "cli/report.h"
#include "render/views.h"

namespace sonde::cli {

// `report --tui`.
int browse(const ReportOptions& options, const render::ViewOptions& view_options);

}  // namespace sonde::cli
