// Fills each command's options. CLI11 is slow to compile, so only this folder includes it.
#include "cli/flags/command_line.h"

#include <CLI/CLI.hpp>

#include "base/error.h"
#include "cli/check.h"
#include "cli/count.h"
#include "cli/doctor.h"
#include "cli/flags/config.h"
#include "cli/flags/reading_flags.h"
#include "cli/push.h"
#include "cli/record.h"
#include "cli/stacks.h"
#include "cli/stat.h"
#include "version.h"

namespace sonde::cli {
namespace {

// Returns the words of the program to run, if the command takes one.
std::vector<std::string> parse_words(CLI::App& app, std::vector<std::string> words) {
    const auto named = app.get_subcommands([&](const CLI::App* command) {
        return !words.empty() && command->get_name() == words.front();
    });
    if (named.empty()) {
        app.parse(std::vector(words.rbegin(), words.rend()));
        return {};
    }
    CLI::App& command = *named.front();
    add_config_options(command);
    TypedWords typed = sort_words(command, {words.begin() + 1, words.end()});
    apply_config(app, command, typed);
    words.assign(typed.words.rbegin(), typed.words.rend());
    words.push_back(command.get_name());
    app.parse(std::move(words));
    save_config(command, typed);
    return typed.program;
}

}  // namespace

int run(int argc, const char* const* argv) {
    CLI::App app("Sonde shows where a native program's time and memory go.", "sonde");
    app.set_version_flag("--version", "sonde " SONDE_VERSION);
    app.require_subcommand(0, 1);
    RecordOptions record_options;
    CountOptions count_options;
    CheckOptions check_options;
    StacksOptions stacks_options;
    StatOptions stat_options;
    DoctorOptions doctor_options;
    ReportOptions report_options;
    ViewCommandOptions view_options;
    ExportOptions export_options;
    DiffOptions diff_options;
    PushCommandOptions push_options;
    const CLI::App* record_command = add_record(app, record_options);
    const CLI::App* count_command = add_count(app, count_options);
    const CLI::App* check_command = add_check(app, check_options);
    const CLI::App* stacks_command = add_stacks(app, stacks_options);
    const CLI::App* stat_command = add_stat(app, stat_options);
    const CLI::App* report_command = add_report(app, report_options);
    const CLI::App* view_command = add_view(app, view_options);
    const CLI::App* export_command = add_export(app, export_options);
    const CLI::App* diff_command = add_diff(app, diff_options);
    const CLI::App* push_command = add_push(app, push_options);
    const CLI::App* doctor_command = add_doctor(app, doctor_options);

    try {
        record_options.command = count_options.command = check_options.command =
            stacks_options.command = stat_options.command =
                parse_words(app, {argv + 1, argv + std::max(argc, 1)});
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        const auto chosen = app.get_subcommands();
        base::fail("{}\nSee `sonde {}--help`.", error.what(),
                   chosen.empty() ? "" : chosen.front()->get_name() + " ");
    }

    if (record_command->parsed()) return record(record_options);
    if (count_command->parsed()) return count(count_options);
    if (check_command->parsed()) return check(check_options);
    if (stacks_command->parsed()) return stacks(stacks_options);
    if (stat_command->parsed()) return stat(stat_options);
    if (doctor_command->parsed()) return doctor(doctor_options);
    if (report_command->parsed()) return report(report_options);
    if (view_command->parsed()) view(view_options);
    if (export_command->parsed()) return export_profile(export_options);
    if (diff_command->parsed()) return diff(diff_options);
    if (push_command->parsed()) return push_files(push_options);
    std::cerr << app.help();
    return base::status_bad_input;
}

}  // namespace sonde::cli
