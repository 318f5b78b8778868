#include <CLI/CLI.hpp>

#include "cli/count.h"

namespace sonde::cli {

CLI::App* add_count(CLI::App& app, CountOptions& options) {
    CLI::App* command =
        app.add_subcommand("count", "Run a program, and count its instructions and calls exactly");
    command->add_flag("--cache", options.cache, "Simulate the caches, and count their misses");
    command->add_flag("--branches", options.branches,
                      "Simulate branch prediction, and count its failures");
    command->add_flag("--time", options.time, "Time every call");
    const auto add_cache = [&](const char* name, std::string& value, const std::string& which) {
        command->add_option(name, value, "With --cache, the " + which + " (default: this CPU's)")
            ->type_name("SIZE,WAYS,LINE");
    };
    add_cache("--I1", options.i1, "first-level instruction cache");
    add_cache("--D1", options.d1, "first-level data cache");
    add_cache("--LL", options.ll, "last-level cache");
    command
        ->add_option("--only", options.only,
                     "Count only inside this function and its callees. It can be repeated")
        ->type_name("FUNCTION")
        ->allow_extra_args(false);
    const auto add_switch = [&](const char* name, std::string& value, const char* description) {
        command->add_option(name, value, description)
            ->type_name("yes|no")
            ->check(CLI::IsMember({"yes", "no"}).description(""));
    };
    add_switch("--instr-atstart", options.instr_atstart,
               "With no, count nothing until the program asks to start");
    add_switch("--collect-atstart", options.collect_atstart,
               "With no, count nothing in a thread until it toggles counting");
    command
        ->add_option("--max-contexts", options.max_contexts,
                     "Keep at most this many calling contexts, and the rest as arcs (default: " +
                         std::to_string(options.max_contexts) + ")")
        ->type_name("N")
        ->check(CLI::Range(1, 100'000'000).description(""));
    command
        ->add_option("--code-cache", options.code_cache,
                     "The memory for translated code, which is emptied whenever it is full")
        ->type_name("BYTES");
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
    command->add_flag("-q,--quiet", options.quiet, "Print warnings, but no summary");
    command->add_option("command", "The program and its arguments, after an optional --")
        ->type_name("COMMAND...");
    return command;
}

}  // namespace sonde::cli
