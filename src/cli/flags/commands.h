// Each of these adds one command, whose flags fill the options.
#pragma once

#include "cli/check.h"
#include "cli/count.h"
#include "cli/diff.h"
#include "cli/doctor.h"
#include "cli/export.h"
#include "cli/flags/flags.h"
#include "cli/help.h"
#include "cli/push.h"
#include "cli/record.h"
#include "cli/report.h"
#include "cli/stacks.h"
#include "cli/stat.h"
#include "cli/view.h"

namespace sonde::cli {

CLI::App* add_record(CLI::App& app, RecordOptions& options);
CLI::App* add_count(CLI::App& app, CountOptions& options);
CLI::App* add_check(CLI::App& app, CheckOptions& options);
CLI::App* add_stacks(CLI::App& app, StacksOptions& options);
CLI::App* add_stat(CLI::App& app, StatOptions& options);

CLI::App* add_report(CLI::App& app, ReportOptions& options);
CLI::App* add_view(CLI::App& app, ViewCommandOptions& options);
CLI::App* add_export(CLI::App& app, ExportOptions& options);
CLI::App* add_diff(CLI::App& app, DiffOptions& options);
CLI::App* add_push(CLI::App& app, PushCommandOptions& options);

CLI::App* add_doctor(CLI::App& app, DoctorOptions& options);
CLI::App* add_completion(CLI::App& app, CompletionOptions& options);
// It comes last, since it offers the others' names.
CLI::App* add_help(CLI::App& app, HelpOptions& options);

// Those of `sonde record --push`.
void add_record_push_options(CLI::App& command, PushOptions& options);

}  // namespace sonde::cli
