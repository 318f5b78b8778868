#include <CLI/CLI.hpp>

#include "cli/doctor.h"
#include "cli/stat.h"

namespace sonde::cli {

CLI::App* add_stat(CLI::App& app, StatOptions& options) {
    CLI::App* command =
        app.add_subcommand("stat", "Run a program, and count its time, faults and CPU events");
    command
        ->add_option_function<std::string>(
            "-e,--event", [&options](const std::string& list) { options.events.push_back(list); },
            "Count these, by perf's names: cycles:u,page-faults (repeatable)")
        ->trigger_on_parse()
        ->type_name("EVENTS");
    command->add_flag("-d,--detailed", options.detailed,
                      "Also count the first and last caches' loads and misses");
    command->add_option("-r,--repeat", options.runs, "Give the mean and spread of this many runs")
        ->type_name("RUNS")
        ->check(CLI::Range(1, 1'000'000).description(""));
    command
        ->add_option("-p,--pid", options.pid, "Count a running process, until --duration or Ctrl-C")
        ->type_name("PID")
        ->check(CLI::Range(1, INT_MAX).description(""));
    command->add_flag("--json", options.json, "Print one JSON object");
    command
        ->add_option("-o,--output", options.output,
                     "Write to this file, or - for standard output (default: standard error)")
        ->type_name("FILE");
    command->add_option("--duration", options.duration, "Stop after this long, and send SIGTERM")
        ->type_name("TIME");
    command->add_flag("--keep-running", options.keep_running, "Send no SIGTERM after --duration");
    command->add_flag("--no-wait", options.no_wait,
                      "Stop when the command ends, even if its children go on");
    command->add_option("command", "The program and its arguments, after an optional --")
        ->type_name("COMMAND...");
    return command;
}

CLI::App* add_doctor(CLI::App& app, DoctorOptions& options) {
    CLI::App* command =
        app.add_subcommand("doctor", "Say what this machine allows, and how to lift each limit");
    command->add_flag("--json", options.json, "Print one JSON object");
    return command;
}

}  // namespace sonde::cli
