// Fills each command's options. CLI11 is slow to compile, so the commands' own files leave it out.
#include "cli/command_line.h"

#include <CLI/CLI.hpp>

#include "base/error.h"
#include "cli/export.h"
#include "cli/record.h"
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
    ReportOptions report_options;
    ExportOptions export_options;
    const CLI::App* record_command = add_record(app, record_options);
    const CLI::App* report_command = add_report(app, report_options);
    const CLI::App* export_command = add_export(app, export_options);

    std::vector<std::string> words(argv + 1, argv + std::max(argc, 1));
    record_options.command = take_program(*record_command, words);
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
    if (report_command->parsed()) return report(report_options);
    if (export_command->parsed()) return export_profile(export_options);
    std::cerr << app.help();
    return base::status_bad_input;
}

}  // namespace sonde::cli
