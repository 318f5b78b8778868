// The flags of the commands that run a program or attach to one. Those of `check` have their own
// file.
#include "cli/flags/commands.h"

namespace sonde::cli {

CLI::App* add_record(CLI::App& app, RecordOptions& options) {
    CLI::App& command =
        *app.add_subcommand("record", "Run a program, and record where its time and memory go");
    add_program(command);
    const Flags what{command, "What to record (default: --cpu --heap)"};
    what.flag("--cpu", options.cpu, "Sample CPU time");
    what.flag("--heap", options.heap, "Track every allocation, and find leaks");
    what.flag("--wall", options.wall, "With CPU time, sample where threads wait");
    what.flag("--pages", options.pages, "With the heap, track mmap, mremap, munmap and brk");
    what.number("-p,--pid", "PID", options.run.pid,
                "Attach to a running process, until --duration or Ctrl-C");
    const Flags sampling{command, "Sampling"};
    sampling.number("-F,--frequency", "HZ", options.frequency, "Samples a second (default: 999)",
                    100'000);
    offer_events(
        sampling.repeatable("-e,--event", "EVENTS", options.events,
                            "Also sample these events: perf's names, such as page-faults,cycles"));
    sampling.choice("--sampler", {"perf", "timer"}, options.sampler,
                    "How to sample CPU time (default: perf where it is allowed)");
    sampling.text("--heap-sample", "BYTES", options.heap_sample,
                  "Estimate the heap from one allocation in about this many bytes, such as 512KiB");
    const Flags when{command, "Starting and stopping"};
    when.text("--delay", "TIME", options.delay, "Start recording only after this long");
    add_endings(when, options.run);
    const Flags output{command, "Output"};
    add_recording_name(output, options.run);
    CLI::Option* rotate = output.text("--rotate", "TIME", options.rotate,
                                      "Write a finished, numbered file for each period this long");
    output.number("--keep", "N", options.keep, "With --rotate, keep only this many finished files")
        ->needs(rotate);
    add_no_source(output, options.run);
    output.flag("-q,--quiet", options.run.quiet, "Print warnings, but no summary");
    add_record_push_options(command, options.push);
    return &command;
}

CLI::App* add_count(CLI::App& app, CountOptions& options) {
    CLI::App& command =
        *app.add_subcommand("count", "Run a program, and count its instructions and calls exactly");
    add_program(command);
    const Flags what{command, "What else to count"};
    what.flag("--cache", options.cache, "Simulate the caches, and count their misses");
    what.flag("--branches", options.branches, "Simulate branch prediction, and count its failures");
    what.flag("--time", options.time, "Time every call");
    const Flags caches{command, "Caches to simulate (default: this CPU's)"};
    caches.text("--I1", "SIZE,WAYS,LINE", options.i1, "The first-level instruction cache");
    caches.text("--D1", "SIZE,WAYS,LINE", options.d1,
                "The first-level data cache, such as 32768,8,64");
    caches.text("--LL", "SIZE,WAYS,LINE", options.ll, "The last-level cache");
    const Flags when{command, "Starting and stopping"};
    when.repeatable("--only", "FUNCTION", options.only,
                    "Count only inside this function and its callees. It can be repeated");
    when.choice("--instr-atstart", {"yes", "no"}, options.instr_atstart,
                "With no, count nothing until the program asks to start");
    when.choice("--collect-atstart", {"yes", "no"}, options.collect_atstart,
                "With no, count nothing in a thread until it toggles counting");
    add_endings(when, options.run);
    const Flags output{command, "Output"};
    add_recording_name(output, options.run);
    add_no_source(output, options.run);
    output.flag("-q,--quiet", options.run.quiet, "Print warnings, but no summary");
    const Flags limits{command, "Limits"};
    limits.number("--max-contexts", "N", options.max_contexts,
                  "Keep at most this many calling contexts, and the rest as arcs (default: " +
                      std::to_string(options.max_contexts) + ")",
                  100'000'000);
    add_code_cache(limits, options.code_cache);
    return &command;
}

CLI::App* add_stacks(CLI::App& app, StacksOptions& options) {
    CLI::App& command = *app.add_subcommand(
        "stacks", "Print every thread's stack and any deadlock, or a place's callers");
    command
        .add_option("command",
                    "The program and its arguments. Or a core file, and then any of its files that "
                    "have moved")
        ->type_name("COMMAND...|CORE");
    const Flags what{command, "What to look at"};
    what.number("-p,--pid", "PID", options.run.pid, "A running process, which is left running");
    what.text("--sysroot", "DIR", options.sysroot, "Look for a core's files under this folder");
    const Flags when{command, "When to look"};
    CLI::Option* after =
        when.text("--after", "TIME", options.after,
                  "If the command still runs after this long, print its stacks and end it");
    CLI::Option* interval =
        when.text("--interval", "TIME", options.interval, "Print the stacks again this often");
    CLI::Option* count =
        when.number("-n,--count", "N", options.count, "Print them this many times");
    CLI::Option* at = when.text("--at", "PLACE", options.at,
                                "Count the stacks that reach this FUNCTION or FILE:LINE")
                          ->excludes(after, interval, count);
    when.number("--hits", "N", options.hits,
                "With --at, remove the breakpoints after this many hits (default: 1000)")
        ->needs(at);
    when.text("--duration", "TIME", options.run.duration,
              "With --at or --interval, stop after this long. A command is then sent SIGTERM")
        ->excludes(after);
    when.flag("--no-wait", options.run.no_wait,
              "Stop when the command ends, even if its children go on");
    const Flags output{command, "Output"};
    add_recording_name(output, options.run);
    output.flag("-q,--quiet", options.run.quiet, "Print the stacks and warnings, and no more");
    return &command;
}

CLI::App* add_stat(CLI::App& app, StatOptions& options) {
    CLI::App& command =
        *app.add_subcommand("stat", "Run a program, and count its time, faults and CPU events");
    add_program(command);
    const Flags what{command, "What to count"};
    offer_events(what.repeatable("-e,--event", "EVENTS", options.events,
                                 "Count these events: perf's names, such as cycles:u,page-faults"));
    what.flag("-d,--detailed", options.detailed,
              "Also count the first and last caches' loads and misses");
    what.number("-p,--pid", "PID", options.run.pid,
                "Count a running process, until --duration or Ctrl-C");
    const Flags when{command, "Starting and stopping"};
    when.number("-r,--repeat", "RUNS", options.runs, "Give the mean and spread of this many runs",
                1'000'000);
    add_endings(when, options.run);
    const Flags output{command, "Output"};
    output.text("-o,--output", "FILE", options.output,
                "Write to this file, or - for standard output (default: standard error)");
    output.flag("--json", options.json, "Print one JSON object");
    return &command;
}

}  // namespace sonde::cli
