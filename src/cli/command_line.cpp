// Fills each command's options. CLI11 is slow to compile, so the commands' own files leave it out.
#include "cli/command_line.h"

#include <CLI/CLI.hpp>

#include "base/error.h"
#include "cli/doctor.h"
#include "cli/reading_options.h"
#include "cli/record.h"
#include "cli/stacks.h"
#include "cli/stat.h"

namespace sonde::cli {
namespace {

// Whether the word after this option is its value: "-o FILE" and "-qo FILE", but not "-oFILE".
bool takes_next_word(const CLI::App& command, const std::string& word) {
    const auto takes_value = [&](const std::string& name) {
        const CLI::Option* option = command.get_option_no_throw(name);
        return option != nullptr && option->get_items_expected_min() > 0;
    };
    if (word.starts_with("--")) return takes_value(word);
    for (size_t i = 1; i < word.size(); ++i) {
        if (takes_value({'-', word[i]})) return i + 1 == word.size();
    }
    return false;
}

// Takes the program's words off the end. They must not pass through CLI11, which would read some.
std::vector<std::string> take_program(const CLI::App& command, std::vector<std::string>& words) {
    if (words.empty() || words[0] != command.get_name()) return {};
    auto word = words.begin() + 1;
    for (; word != words.end() && word->starts_with('-') && *word != "--"; ++word) {
        if (takes_next_word(command, *word) && word + 1 != words.end()) ++word;
    }
    std::vector program(word != words.end() && *word == "--" ? word + 1 : word, words.end());
    words.erase(word, words.end());
    return program;
}

}  // namespace

int run(int argc, const char* const* argv) {
    CLI::App app("Sonde shows where a native program's time and memory go.", "sonde");
    app.set_version_flag("--version", "sonde " SONDE_VERSION);
    app.require_subcommand(0, 1);
    RecordOptions record_options;
    StacksOptions stacks_options;
    StatOptions stat_options;
    DoctorOptions doctor_options;
    ReportOptions report_options;
    ExportOptions export_options;
    DiffOptions diff_options;
    const CLI::App* record_command = add_record(app, record_options);
    const CLI::App* stacks_command = add_stacks(app, stacks_options);
    const CLI::App* stat_command = add_stat(app, stat_options);
    const CLI::App* report_command = add_report(app, report_options);
    const CLI::App* export_command = add_export(app, export_options);
    const CLI::App* diff_command = add_diff(app, diff_options);
    const CLI::App* doctor_command = add_doctor(app, doctor_options);

    std::vector<std::string> words(argv + 1, argv + std::max(argc, 1));
    record_options.command = take_program(*record_command, words);
    stacks_options.command = take_program(*stacks_command, words);
    stat_options.command = take_program(*stat_command, words);
    try {
        app.parse(std::vector(words.rbegin(), words.rend()));
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        const auto chosen = app.get_subcommands();
        base::fail("{}\nSee `sonde {}--help`.", error.what(),
                   chosen.empty() ? "" : chosen.front()->get_name() + " ");
    }

    if (record_command->parsed()) return record(record_options);
    if (stacks_command->parsed()) return stacks(stacks_options);
    if (stat_command->parsed()) return stat(stat_options);
    if (doctor_command->parsed()) return doctor(doctor_options);
    if (report_command->parsed()) return report(report_options);
    if (export_command->parsed()) return export_profile(export_options);
    if (diff_command->parsed()) return diff(diff_options);
    std::cerr << app.help();
    return base::status_bad_input;
}

}  // namespace sonde::cli
