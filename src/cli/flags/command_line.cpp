// Fills a command's options, and runs it. Only this folder includes CLI11, which compiles slowly.
#include "cli/flags/command_line.h"

#include <algorithm>
#include <functional>
#include <memory>

#include "base/error.h"
#include "cli/console.h"
#include "cli/flags/commands.h"
#include "cli/flags/config.h"
#include "cli/flags/description.h"
#include "cli/flags/mistakes.h"
#include "version.h"

namespace sonde::cli {
namespace {

struct Runnable {
    CLI::App* command = nullptr;
    // Takes the words of the program to run, if the command runs one.
    std::function<int(std::vector<std::string>)> run;
};

void add_help_flag(CLI::App& command, const char* heading) {
    command.add_flag("-h,--help")->description("Show the help")->group(heading);
}

template <class Options, class Run>
Runnable define(CLI::App& app, CLI::App* (*add)(CLI::App&, Options&), Run run) {
    const auto options = std::make_shared<Options>();
    CLI::App* command = add(app, *options);
    constexpr bool reads_manual = std::is_invocable_v<Run, Options, Manual>;
    const char* heading = reads_manual ? "Options" : "Other options";
    if (!reads_manual) add_config_options(*command, heading);
    add_help_flag(*command, heading);
    return {command, [&, options, run]([[maybe_unused]] const std::vector<std::string>& program) {
                if constexpr (requires { options->run; }) options->run.command = program;
                if constexpr (reads_manual) {
                    return run(*options, manual_of(app));
                } else {
                    return run(*options);
                }
            }};
}

// In the order of the help.
std::vector<Runnable> define_commands(CLI::App& app) {
    app.set_help_flag();  // Not CLI11's.
    add_help_flag(app, "Options");
    app.add_flag("--version")->description("Show the version");
    return {define(app, add_record, record), define(app, add_count, count),
            define(app, add_check, check),   define(app, add_stacks, stacks),
            define(app, add_stat, stat),     define(app, add_report, report),
            define(app, add_view, view),     define(app, add_export, export_profile),
            define(app, add_diff, diff),     define(app, add_push, push_files),
            define(app, add_doctor, doctor), define(app, add_completion, completion),
            define(app, add_help, help)};
}

// Adds where to look, to an error of usage.
void with_pointer_to(const std::string& title, const std::function<void()>& step) {
    try {
        step();
    } catch (const std::runtime_error& error) {  // Ours, and CLI11's.
        base::fail("{}\nSee `{} --help`.", error.what(), title);
    }
}

bool asks_for_help(const TypedWords& typed) {
    return std::ranges::any_of(
        typed.options, [](const TypedOption& each) { return each.option->check_lname("help"); });
}

int run_command(CLI::App& app, const Runnable& chosen, std::vector<std::string> words) {
    const CLI::App& command = *chosen.command;
    TypedWords typed = sort_words(command, std::move(words));
    if (asks_for_help(typed)) return help({.topic = command.get_name()}, manual_of(app));
    const std::string title = "sonde " + command.get_name();
    with_pointer_to(title, [&] { refuse_mistakes(command, typed); });
    apply_config(app, command, typed);
    std::vector<std::string> reversed(typed.words.rbegin(), typed.words.rend());
    reversed.push_back(command.get_name());
    with_pointer_to(title, [&] { app.parse(std::move(reversed)); });
    save_config(command, typed);
    return chosen.run(std::move(typed.program));
}

}  // namespace

int run(int argc, const char* const* argv) {
    CLI::App app("Show where a native program's time and memory go", "sonde");
    app.require_subcommand(0, 1);
    const std::vector<Runnable> commands = define_commands(app);
    if (argc < 2) {
        print_usage(manual_of(app));
        return base::status_bad_input;
    }
    std::string name = argv[1];
    if (name == "--version") {
        print("sonde " SONDE_VERSION "\n");
        return 0;
    }
    if (name == "-h" || name == "--help") name = "help";
    const auto chosen = std::ranges::find_if(
        commands, [&](const Runnable& each) { return each.command->get_name() == name; });
    if (chosen == commands.end()) with_pointer_to("sonde", [&] { refuse_command(app, name); });
    return run_command(app, *chosen, {argv + 2, argv + argc});
}

}  // namespace sonde::cli
