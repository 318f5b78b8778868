#include <CLI/CLI.hpp>
#include <map>

#include "cli/check.h"
#include "cli/check/choosing.h"

namespace sonde::cli {
namespace {

constexpr const char* check_examples = R"(Examples:
  sonde check -- ./app                             errors and leaks; exit status 1 if there are any
  sonde check --undef-value-errors=no -- ./app     faster, without uninitialised values
  sonde check --track-origins -- ./app             where an uninitialised value came from
  sonde check --stop-on-error -- ./app             look at the first error in gdb
  sonde check --gen-suppressions=all -- ./app      print suppressions, to paste into a file
  sonde check -q --suppressions=app.supp -- make test

A yes|no option by itself means yes. For tools that expect Valgrind, there is sonde-valgrind.)";

void add_valgrind_options(CLI::App& command, CheckOptions& options) {
    std::map<const CLI::Option*, size_t> taken;
    const auto add = [&](std::string_view name, std::string_view values, const std::string& help) {
        const std::string flag = "--" + std::string(name);
        if (command.get_option_no_throw(flag)) return;
        CLI::Option* option = command.add_option(flag, help)
                                  ->type_name(std::string(values))
                                  ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
                                  ->group(help.empty() ? "" : "Memcheck's options");
        taken[option] = 0;
    };
    for (const ValgrindOption& option : honoured_options()) {
        if ((option.tools & tools::memcheck) == 0) continue;
        add(option.name, option.values, help_of(option, Dialect::sonde));
    }
    for (const LackingOption& option : lacking_options()) {
        if ((option.tools & tools::memcheck) != 0) add(option.name, "", "");
    }
    // A later option can undo part of an earlier one.
    command.callback([&command, &options, taken]() mutable {
        for (const CLI::Option* option : command.parse_order()) {
            const auto next = taken.find(option);
            if (next == taken.end()) continue;
            options.valgrind.push_back(
                {option->get_lnames().front(), option->results().at(next->second++)});
        }
    });
}

}  // namespace

CLI::App* add_check(CLI::App& app, CheckOptions& options) {
    CLI::App* command =
        app.add_subcommand("check", "Run a program, and find its memory errors and leaks");
    command->add_flag("--stop-on-error", options.stop_on_error,
                      "Leave the program stopped at its first error, for a debugger");
    command->add_flag("-s,-v", options.lists_errors, "The same as --show-error-list=yes");
    command
        ->add_option("-o,--output", options.output,
                     "The file to write, with %p for the process id, %n for the name and %t for "
                     "the time (default: %n.%p.sonde)")
        ->type_name("FILE");
    command->add_option("--duration", options.duration, "Stop after this long, and send SIGTERM")
        ->type_name("TIME");
    command->add_flag("--keep-running", options.keep_running, "Send no SIGTERM after --duration");
    command->add_flag("--no-wait", options.no_wait,
                      "Stop when the command ends, even if its children go on");
    command->add_flag("--no-source", options.no_source, "Keep no source code in the recording");
    command
        ->add_option("--code-cache", options.code_cache,
                     "The memory for translated code, which is emptied whenever it is full")
        ->type_name("BYTES");
    command->add_flag("-q,--quiet", options.quiet, "Print errors and warnings, but no summary");
    command->add_option("--tool")->check(CLI::IsMember({"memcheck"}))->group("");
    add_valgrind_options(*command, options);
    command->add_option("command", "The program and its arguments, after an optional --")
        ->type_name("COMMAND...");
    command->footer(check_examples);
    return command;
}

}  // namespace sonde::cli
