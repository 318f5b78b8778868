#include <map>

#include "base/error.h"
#include "cli/check/choosing.h"
#include "cli/flags/commands.h"

namespace sonde::cli {
namespace {

void add_valgrind_options(CLI::App& command, CheckOptions& options) {
    std::map<const CLI::Option*, size_t> taken;
    const auto add = [&](std::string_view name, std::string_view heading, const std::string& help) {
        CLI::Option* option = command.add_option("--" + std::string(name), help)
                                  ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
                                  ->group(std::string(heading));
        taken[option] = 0;
        return option;
    };
    for (const auto& [heading, option] : options_of(tools::memcheck)) {
        offer(add(option->name, heading, help_of(*option, Dialect::sonde)), {option->words})
            ->type_name(std::string(option->values));
    }
    // Without a heading, the help leaves them out.
    for (const LackingOption& option : lacking_options()) {
        const bool is_honoured = command.get_option_no_throw("--" + std::string(option.name));
        if ((option.tools & tools::memcheck) != 0 && !is_honoured) add(option.name, "", "");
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
    CLI::App& command =
        *app.add_subcommand("check", "Run a program, and find its memory errors and leaks");
    add_program(command);
    const Flags output{command, "Output"};
    add_recording_name(output, options.run);
    add_no_source(output, options.run);
    output.flag("-q,--quiet", options.run.quiet, "Print errors and warnings, but no summary");
    output.flag("-s,-v", options.lists_errors, "The same as --show-error-list=yes");
    const Flags stopping{command, "Stopping"};
    stopping.flag("--stop-on-error", options.stop_on_error,
                  "Leave the program stopped at its first error, for a debugger");
    add_endings(stopping, options.run);
    add_valgrind_options(command, options);
    add_code_cache({command, "Limits"}, options.code_cache);
    command.add_option("--tool")->group("")->each([](const std::string& tool) {
        if (tool == "memcheck") return;
        const bool exists = tool == "massif" || tool == "callgrind" || tool == "cachegrind";
        base::fail("`sonde check` is --tool=memcheck. {}",
                   exists ? fmt::format("For others, use `sonde-valgrind --tool={}`.", tool)
                          : fmt::format("Sonde has no tool '{}'.", tool));
    });
    return &command;
}

}  // namespace sonde::cli
