// The flags of the commands that read recordings.
#pragma once

#include "cli/diff.h"
#include "cli/export.h"
#include "cli/record.h"
#include "cli/report.h"
#include "cli/view.h"

namespace sonde::cli {

CLI::App* add_report(CLI::App& app, ReportOptions& options);
CLI::App* add_view(CLI::App& app, ViewCommandOptions& options);
CLI::App* add_export(CLI::App& app, ExportOptions& options);
CLI::App* add_diff(CLI::App& app, DiffOptions& options);

}  // namespace sonde::cli
