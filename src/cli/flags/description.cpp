#include "cli/flags/description.h"

#include "cli/flags/words.h"
#include "cli/valgrind/help.h"

namespace sonde::cli {
namespace {

Argument argument_of(const CLI::Option& option) {
    return argument_named(option.get_type_name(), option.get_option_text());
}

Flag flag_of(const CLI::Option& option) {
    Flag flag{.value = takes_value(option) ? argument_of(option) : Argument(),
              .help = option.get_description(),
              .heading = option.get_group(),
              .form = is_switch(option) ? Flag::optional : Flag::either,
              .is_repeatable = is_repeatable(option)};
    for (const std::string& name : option.get_snames()) flag.names.push_back('-' + name);
    for (const std::string& name : option.get_lnames()) flag.names.push_back("--" + name);
    return flag;
}

Command command_of(const CLI::App& app) {
    Command command{.name = app.get_parent() ? app.get_name() : "",
                    .summary = app.get_description()};
    for (const CLI::Option* option : app.get_options()) {
        if (option->get_positional()) {
            command.operands = argument_of(*option);
            command.operands_help = option->get_description();
        } else if (!option->get_group().empty()) {
            add_under_heading(command.flags, flag_of(*option));
        }
    }
    return command;
}

}  // namespace

Manual manual_of(const CLI::App& app) {
    Manual manual{.sonde = command_of(app), .valgrind = valgrind_command(tools::all)};
    for (const CLI::App* command : app.get_subcommands({})) {
        manual.commands.push_back(command_of(*command));
    }
    return manual;
}

}  // namespace sonde::cli
