// The only file that includes CLI11, which is slow to compile. It fills each command's options.
#include "cli/command_line.h"

#include <CLI/CLI.hpp>

#include "base/error.h"
#include "cli/export.h"
#include "cli/report.h"

namespace sonde::cli {
namespace {

void add_input_options(CLI::App& command, InputOptions& options) {
    command
        .add_option("files", options.files,
                    "Recordings to sum, or - for standard input (default: the newest here)")
        ->type_name("FILE");
    command
        .add_option("--metric", options.metric,
                    "cpu, samples, peak, allocations, allocated, temporary or unfreed")
        ->type_name("M");
    command.add_option("--process", options.filter.process, "Only this process: an id or a name")
        ->type_name("P");
    command.add_option("--thread", options.filter.thread, "Only this thread: an id or a name")
        ->type_name("T");
}

CLI::App* add_report(CLI::App& app, ReportOptions& options) {
    CLI::App* command = app.add_subcommand("report", "Show a recording in the terminal or as JSON");
    command->add_option("--view", options.view, "summary (the default), flat, tree or inverted")
        ->type_name("VIEW");
    add_input_options(*command, options.input);
    command
        ->add_option("--threshold", options.threshold,
                     "Leave out what has less than this percentage of the total")
        ->type_name("PCT");
    command->add_flag("--json", options.json, "Print one JSON object, with every function");
    return command;
}

CLI::App* add_export(CLI::App& app, ExportOptions& options) {
    CLI::App* command = app.add_subcommand("export", "Write a flame graph or folded stacks");
    command
        ->add_option("-o,--output", options.output, "The file to write, or - for standard output")
        ->type_name("OUT")
        ->required();
    command->add_option("--format", options.format, "flame or folded (default: by OUT's ending)")
        ->type_name("F");
    add_input_options(*command, options.input);
    return command;
}

}  // namespace

int run(int argc, const char* const* argv) {
    CLI::App app("Sonde shows where a native program's time and memory go.", "sonde");
    app.set_version_flag("--version", "sonde " SONDE_VERSION);
    app.require_subcommand(0, 1);
    ReportOptions report_options;
    ExportOptions export_options;
    const CLI::App* report_command = add_report(app, report_options);
    const CLI::App* export_command = add_export(app, export_options);

    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        const auto chosen = app.get_subcommands();
        base::fail("{}\nSee `sonde {}--help`.", error.what(),
                   chosen.empty() ? "" : chosen.front()->get_name() + " ");
    }

    if (report_command->parsed()) return report(report_options);
    if (export_command->parsed()) return export_profile(export_options);
    std::cerr << app.help();
    return base::status_bad_input;
}

}  // namespace sonde::cli
