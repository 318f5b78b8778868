// The flags of the commands that read recordings.
#include "base/error.h"
#include "cli/diff_output.h"
#include "cli/export_formats.h"
#include "cli/flags/commands.h"

namespace sonde::cli {
namespace {

// A file can have others: its events, or another tool's.
constexpr auto usual_metrics = std::to_array<std::string_view>(
    {"cpu",       "samples",      "wall",    "blocked", "preempted", "peak",     "allocations",
     "allocated", "temporary",    "unfreed", "mapped",  "definite",  "indirect", "possible",
     "reachable", "instructions", "calls",   "elapsed", "errors",    "hits",     "Dr",
     "Dw",        "I1mr",         "D1mr",    "D1mw",    "ILmr",      "DLmr",     "DLmw",
     "Bc",        "Bcm",          "Bi",      "Bim"});

// The words follow the help, and the shells offer them.
void add_listed(const Flags& add, const char* name, const char* type, std::string& value,
                std::string_view help, const Words& words, std::string_view usual) {
    offer(add.text(name, type, value,
                   fmt::format("{}: {} (default: {})", help, either_of(words), usual)),
          words);
}

void add_filters(CLI::App& command, InputOptions& options) {
    const Flags add{command, "Filters (a GLOB has wildcards, and its option can be repeated)"};
    analysis::Filter& filter = options.filter;
    analysis::Shape& shape = filter.shape;
    add.text("--process", "NAMES", filter.process,
             "Only these processes: ids or names, with commas");
    add.text("--thread", "NAMES", filter.thread, "Only these threads: ids or names, with commas");
    add.text("--from", "WHEN", filter.from, "Only what follows this time or mark");
    add.text("--to", "WHEN", filter.to, "Only up to this time or mark");
    add.repeatable("--module", "GLOB", shape.modules, "Only the cost that lies in this module");
    add.repeatable("--focus", "GLOB", shape.focus, "Only stacks through this function or library");
    add.repeatable("--prune", "GLOB", shape.prune, "No stacks through this function or library");
    add.repeatable("--hide", "GLOB", shape.hide, "Charge this function or library to its callers");
    add.flag("--own-code", shape.own_code, "Charge libraries' code to its callers in yours");
    add.flag("--fold-recursion", shape.fold_recursion, "Show a function once in each stack");
    add.flag("--by-thread", shape.by_thread, "Put each thread's stacks under its name");
    const Words groups = {"function", "line", "file", "module"};
    offer(command.add_option("--group"), groups)
        ->description("What to add costs up by: " + either_of(groups) + " (default: function)")
        ->each([&shape, groups](const std::string& text) {
            choose("--group", text, groups);
            shape.group = analysis::parse_group(text);
        })
        ->type_name("BY")
        ->group(add.heading);
    add.repeatable("--alloc-fn", "GLOB", options.allocators.allocators,
                   "Charge this function's blocks to its caller");
    add.repeatable("--ignore-fn", "GLOB", options.allocators.ignored,
                   "Leave out the blocks that this function allocates");
    add.repeatable("--suppressions", "FILE", options.suppression_files,
                   "Leave out the leaks that a LeakSanitizer file names");
}

CLI::Option* add_no_pool(const Flags& add, InputOptions& options) {
    return add.flag("--no-pool", options.no_pool, "Keep every file's processes and times");
}

void add_summed_files(CLI::App& command, InputOptions& options) {
    command
        .add_option(
            "files", options.files,
            "Recordings, folders of them or other tools' files to sum, or - for standard input "
            "(default: the newest recording here)")
        ->type_name("FILE...");
    const Flags add{command, "Many files"};
    CLI::Option* pool =
        add.flag("--pool", options.pool,
                 "Sum processes by name and keep no times, in little memory (default: over 64 "
                 "files)");
    add_no_pool(add, options)->excludes(pool);
    add.flag("--skip-bad", options.skip_bad,
             "Leave out the files that cannot be read, with a warning");
}

void add_input(CLI::App& command, InputOptions& options) {
    offer(Flags{command}.text("--metric", "METRIC", options.metric,
                              "What to measure: cpu, wall, peak, allocations, definite, "
                              "instructions or another that the file has"),
          Words(usual_metrics.begin(), usual_metrics.end()));
    add_filters(command, options);
    const Flags add{command, "Finding names"};
    add.repeatable("--debug-dir", "DIR", options.debug_directories,
                   "Seek debug information here too (repeatable)");
    add.text("--sysroot", "DIR", options.sysroot, "Seek the program's files under this folder");
    add.text("--exe", "FILE", options.executable, "The executable that wrote a gmon.out");
}

void add_sizes(CLI::App& command, ViewWords& words) {
    const Flags add{command};
    add.text("--threshold", "PCT", words.threshold,
             "Leave out what has less than this percentage of the total");
    add.text("--limit", "N", words.limit, "The most rows of a list or nodes of a graph, or all");
}

void add_shown(CLI::App& command, InputOptions& input, ViewWords& words) {
    add_sizes(command, words);
    Flags{command}.text("--depth", "N", words.depth,
                        "The most callers of a line, or calls from a graph's root, or all");
    add_input(command, input);
    add_summed_files(command, input);
    const Flags timeline{command, "Timelines"};
    timeline.choice("--time-unit", time_unit_names(), words.time_unit,
                    "Count time in ms, or in bytes allocated and freed (default: ms)");
    timeline.flag("--stacks", words.stacks, "Add the resident stacks");
    const Flags graph{command, "Call graphs"};
    graph.text("--edge-threshold", "PCT", words.edge_threshold,
               "Leave out calls with less than this percentage of the total");
    graph.text("--root", "NAME", words.root, "Only this function and what it calls");
    graph.text("--leaf", "NAME", words.leaf, "Only this function and what calls it");
}

void add_flames(CLI::App& command, ViewWords& words) {
    Flags{command}.text("--title", "TEXT", words.title, "A picture's title");
    Flags{command, "Flame graphs"}.flag("--inverted", words.inverted,
                                        "Start from the innermost functions");
}

void add_source_map(CLI::App& command, std::vector<std::string>& source_map) {
    Flags{command, "Finding names"}.repeatable("--source-map", "OLD=NEW", source_map,
                                               "Seek source under NEW that was built under OLD");
}

void add_baseline(CLI::App& command, ViewerOptions& options) {
    Flags{command}.repeatable("--baseline", "FILE", options.baseline,
                              "Compare with this older recording or file");
}

void add_source_flags(CLI::App& command, ViewerOptions& options) {
    add_source_map(command, options.source_map);
    Flags{command, "Finding names"}.repeatable("--source-dir", "DIR", options.source_directories,
                                               "Show the source files beneath this folder");
}

void add_html_flags(CLI::App& command, HtmlOptions& options) {
    Flags{command}.flag("--no-source", options.no_source,
                        "For html, leave out the source's text and the instructions");
    add_source_flags(command, options.viewer);
}

}  // namespace

CLI::App* add_report(CLI::App& app, ReportOptions& options) {
    CLI::App* command = app.add_subcommand("report", "Show a recording in the terminal or as JSON");
    const Flags add{*command};
    add_listed(add, "--view", "VIEW", options.view, "What to show", view_names(), "summary");
    add.text("--function", "NAME", options.function,
             "One function's callers, callees and lines, or its --view graph, lines or asm");
    CLI::Option* json =
        add.flag("--json", options.json, "Print one JSON object, with every function");
    add.flag("--tui", options.tui, "Browse with the keyboard")->excludes(json);
    add_shown(*command, options.input, options.words);
    Flags{*command, "Timelines"}.text(
        "--at", "WHEN", options.words.at,
        "Show the tree at this time, mark or snapshot (default: the peak)");
    add_source_map(*command, options.source_map);
    return command;
}

CLI::App* add_view(CLI::App& app, ViewCommandOptions& options) {
    CLI::App* command = app.add_subcommand("view", "Show a recording in the browser");
    const Flags add{*command};
    add.text("--port", "N", options.port, "Listen on this port of 127.0.0.1 (default: a free one)");
    add.flag("--no-open", options.no_open, "Only print the address");
    add_input(*command, options.input);
    add_summed_files(*command, options.input);
    add_baseline(*command, options.viewer);
    add_source_flags(*command, options.viewer);
    return command;
}

CLI::App* add_export(CLI::App& app, ExportOptions& options) {
    CLI::App* command = app.add_subcommand(
        "export", "Write a flame graph, the viewer's page, or another tool's file");
    const Flags add{*command};
    ViewWords& words = options.words;
    add.text("-o,--output", "OUT", options.output, "The file to write, or - for standard output");
    offer(add.text("--format", "FORMAT", options.format,
                   "What to write: " + list_formats() + " (default: by OUT's name)"),
          format_names());
    add_listed(add, "--view", "VIEW", options.view, "The table for csv", csv_view_names(), "flat");
    add_shown(*command, options.input, words);
    add_baseline(*command, options.html.viewer);
    add_html_flags(*command, options.html);
    Flags{*command, "Call graphs"}.flag("--color-by-self", words.colour_by_self,
                                        "Colour functions by their own cost, not their total");
    add_flames(*command, words);
    const Flags flame{*command, "Flame graphs"};
    flame.flag("--time-ordered", words.time_ordered, "Keep the samples in order of time");
    add_listed(flame, "--palette", "BY", words.palette, "What the colours tell", palette_names(),
               "origin");
    return command;
}

CLI::App* add_diff(CLI::App& app, DiffOptions& options) {
    CLI::App* command = app.add_subcommand("diff", "Compare two recordings, or gate CI on growth");
    const Flags add{*command};
    add.text("--fail-above", "PCT", options.fail_above,
             "Exit with 1 if the metric's total grew by more than this")
        ->each([](const std::string& text) {  // An unset variable must not open the gate.
            if (text.empty()) base::fail("--fail-above takes a percentage, such as 5%, not ''");
        });
    command->add_option("--old", options.old_files, "Several runs in place of OLD")
        ->type_name("FILE...");
    command->add_option("--new", options.new_files, "Several runs in place of NEW")
        ->type_name("FILE...");
    add.flag("--json", options.json, "Print one JSON object, with every function");
    add.text("-o,--output", "OUT", options.output, "Write this file, or - for standard output");
    add_listed(add, "--format", "FORMAT", options.format, "What to write", diff_format_names(),
               "by OUT's name");
    add_sizes(*command, options.words);
    command
        ->add_option(
            "files", options.input.files,
            "Recordings or other tools' files, directories of them, or wildcards in quotes")
        ->type_name("OLD NEW");
    add_input(*command, options.input);
    add_no_pool(add, options.input);
    add_html_flags(*command, options.html);
    add_flames(*command, options.words);
    return command;
}

}  // namespace sonde::cli
