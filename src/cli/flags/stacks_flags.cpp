#include <CLI/CLI.hpp>

#include "cli/stacks.h"

namespace sonde::cli {

CLI::App* add_stacks(CLI::App& app, StacksOptions& options) {
    const std::string version = app.version();
    options.version = version.substr(version.rfind(' ') + 1);
    const CLI::Validator positive = CLI::Range(1, INT_MAX).description("");
    CLI::App* command = app.add_subcommand(
        "stacks", "Print every thread's stack and any deadlock, or find who reaches a place");
    command->add_option("-p,--pid", options.pid, "A running process, which is left running")
        ->type_name("PID")
        ->check(positive);
    CLI::Option* after =
        command
            ->add_option("--after", options.after,
                         "If the command still runs after this long, print its stacks and end it")
            ->type_name("TIME");
    CLI::Option* interval =
        command->add_option("--interval", options.interval, "Print the stacks again this often")
            ->type_name("TIME");
    CLI::Option* count =
        command->add_option("-n,--count", options.count, "Print them this many times")
            ->type_name("N")
            ->check(positive);
    CLI::Option* at =
        command->add_option("--at", options.at, "Count the stacks that reach FUNCTION or FILE:LINE")
            ->type_name("PLACE")
            ->excludes(after, interval, count);
    command
        ->add_option("--hits", options.hits,
                     "Remove the breakpoints after this many hits (default: 1000)")
        ->type_name("N")
        ->check(positive)
        ->needs(at);
    command
        ->add_option("--duration", options.duration,
                     "With --at or --interval, stop after this long, and send a command SIGTERM")
        ->type_name("TIME")
        ->excludes(after);
    command->add_flag("--no-wait", options.no_wait,
                      "Stop when the command ends, even if its children go on");
    command->add_option("--sysroot", options.sysroot, "Look for a core's files under this folder")
        ->type_name("DIR");
    command
        ->add_option("-o,--output", options.output,
                     "The recording to write, with %p for the process id, %n for the name and %t "
                     "for the time (default: %n.%p.sonde)")
        ->type_name("FILE");
    command->add_flag("-q,--quiet", options.quiet, "Print the stacks and warnings, and no more");
    command
        ->add_option("command",
                     "The program and its arguments, after an optional --. Or a core file, and "
                     "then any of its files that have moved")
        ->type_name("COMMAND...|CORE");
    return command;
}

}  // namespace sonde::cli
