// Fills each command's options. CLI11 is slow to compile, so the commands' own files leave it out.
#include "cli/command_line.h"

#include <CLI/CLI.hpp>

#include "base/error.h"
#include "cli/doctor.h"
#include "cli/export.h"
#include "cli/record.h"
#include "cli/report.h"
#include "cli/stacks.h"
#include "cli/stat.h"

namespace sonde::cli {
namespace {

void add_input_options(CLI::App& command, InputOptions& options) {
    command
        .add_option("files", options.files,
                    "Recordings to sum, or - for standard input (default: the newest here)")
        ->type_name("FILE");
    command
        .add_option("--metric", options.metric,
                    "cpu, samples, wall, blocked, peak, allocations, allocated, temporary, "
                    "unfreed, mapped, "
                    "definite, indirect, possible or reachable")
        ->type_name("M");
    command.add_option("--process", options.filter.process, "Only this process: an id or a name")
        ->type_name("P");
    command.add_option("--thread", options.filter.thread, "Only this thread: an id or a name")
        ->type_name("T");
    command.add_option("--from", options.filter.from, "Only what follows this time or mark")
        ->type_name("WHEN");
    command.add_option("--to", options.filter.to, "Only up to this time or mark")
        ->type_name("WHEN");
    const auto add_repeatable = [&](const char* name, std::vector<std::string>& values,
                                    const char* type, const char* help) {
        // One value each time, and as it is: CLI11 would split a list in square brackets.
        command
            .add_option_function<std::string>(
                name, [&values](const std::string& value) { values.push_back(value); }, help)
            ->trigger_on_parse()
            ->type_name(type);
    };
    add_repeatable("--alloc-fn", options.allocators.allocators, "NAME",
                   "Charge this function's blocks to its caller (wildcards; repeatable)");
    add_repeatable("--ignore-fn", options.allocators.ignored, "NAME",
                   "Leave out the blocks that this function allocates (wildcards; repeatable)");
    add_repeatable("--suppressions", options.suppression_files, "FILE",
                   "Leave out the leaks that a LeakSanitizer file names (repeatable)");
}

void add_view_options(CLI::App& command, ViewWords& words) {
    command
        .add_option("--threshold", words.threshold,
                    "Leave out what has less than this percentage of the total")
        ->type_name("PCT");
    command.add_option("--limit", words.limit, "The most lines in a list of the heap's, or all")
        ->type_name("N");
    command
        .add_option("--time-unit", words.time_unit,
                    "A timeline's clock: ms, or B for bytes allocated and freed")
        ->type_name("UNIT");
    command.add_flag("--stacks", words.stacks, "Add the resident stacks to a timeline");
}

CLI::App* add_report(CLI::App& app, ReportOptions& options) {
    CLI::App* command = app.add_subcommand("report", "Show a recording in the terminal or as JSON");
    command
        ->add_option("--view", options.view,
                     "summary (the default), flat, tree, inverted, lines, asm, heap, timeline, "
                     "sizes, lifetimes, growth or leaks")
        ->type_name("VIEW");
    add_input_options(*command, options.input);
    add_view_options(*command, options.words);
    command->add_option("--depth", options.words.depth, "The most callers of each line, or all")
        ->type_name("N");
    command
        ->add_option("--at", options.words.at,
                     "A timeline's tree at this time, mark or snapshot (default: the peak)")
        ->type_name("WHEN");
    command->add_option("--function", options.function, "The function for --view lines or asm")
        ->type_name("NAME");
    command
        ->add_option("--source-map", options.source_map,
                     "Seek source under NEW that was built under OLD")
        ->type_name("OLD=NEW")
        ->allow_extra_args(false);
    command->add_flag("--json", options.json, "Print one JSON object, with every function");
    return command;
}

CLI::App* add_export(CLI::App& app, ExportOptions& options) {
    CLI::App* command =
        app.add_subcommand("export", "Write a flame graph, folded stacks, a Massif file or CSV");
    command
        ->add_option("-o,--output", options.output, "The file to write, or - for standard output")
        ->type_name("OUT")
        ->required();
    command
        ->add_option("--format", options.format,
                     "flame, folded, massif or csv (default: by OUT's ending)")
        ->type_name("F");
    command
        ->add_option("--view", options.view,
                     "For csv: flat (the default), timeline, sizes or lifetimes")
        ->type_name("VIEW");
    add_input_options(*command, options.input);
    add_view_options(*command, options.words);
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
    StacksOptions stacks_options;
    StatOptions stat_options;
    DoctorOptions doctor_options;
    ReportOptions report_options;
    ExportOptions export_options;
    const CLI::App* record_command = add_record(app, record_options);
    const CLI::App* stacks_command = add_stacks(app, stacks_options);
    const CLI::App* stat_command = add_stat(app, stat_options);
    const CLI::App* report_command = add_report(app, report_options);
    const CLI::App* export_command = add_export(app, export_options);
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
    std::cerr << app.help();
    return base::status_bad_input;
}

}  // namespace sonde::cli
