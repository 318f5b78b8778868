#include "cli/valgrind/help.h"

#include <fmt/format.h>

#include "cli/check/choosing.h"
#include "cli/choice.h"
#include "version.h"

namespace sonde::cli {
namespace {

std::vector<Flag> common_flags() {
    const auto flag = [](std::vector<std::string> names, const char* help, Argument value = {}) {
        const Flag::Form form = value.name.empty() ? Flag::either : Flag::joined;
        return Flag{std::move(names), std::move(value), help, "Options", form};
    };
    return {
        flag({"--tool"}, "The tool: memcheck (the default), massif, callgrind, cachegrind or none",
             argument_named("NAME", fmt::to_string(fmt::join(tool_names, "|")))),
        flag({"-h", "--help"}, "Show the help, with the options of the chosen tool"),
        flag({"--version"}, "Show the version"),
        flag({"-q", "--quiet"}, "Print only errors and warnings"),
        flag({"-v", "--verbose"}, "Undo -q, or else do as -s"),
        flag({"-s"}, "The same as --show-error-list=yes"),
        flag({"--command-line-only"}, "Take no options from VALGRIND_OPTS and .valgrindrc",
             argument_named("yes|no"))};
}

std::string for_which_tools(Tools owners) {
    Words names;
    for (size_t i = 0; i < tool_names.size(); ++i) {
        if ((owners & tool_bit(static_cast<Tool>(i))) != 0) names.push_back(tool_names[i]);
    }
    return owners == tools::all ? "" : fmt::format(". For {}", either_of(names));
}

}  // namespace

// The last version that writes protocol 4 of the XML.
std::string valgrind_version() { return "valgrind-3.22.0-sonde-" SONDE_VERSION "\n"; }

Command valgrind_command(Tools wanted) {
    Command command{.program = "sonde-valgrind",
                    .summary = "Run Sonde with Valgrind's command line and output",
                    .flags = common_flags(),
                    .operands = argument_named("COMMAND..."),
                    .operands_help = "The program and its arguments"};
    for (const auto& [heading, option] : options_of(wanted)) {
        command.flags.push_back(
            {.names = {fmt::format("--{}", option->name)},
             .value = argument_named(option->values, option->words),
             .help = help_of(*option, Dialect::valgrind) +
                     (wanted == tools::all ? for_which_tools(option->tools) : ""),
             .heading = std::string(heading),
             .form = Flag::joined,
             .is_repeatable = true});
    }
    return command;
}

}  // namespace sonde::cli
