#include <CLI/CLI.hpp>

#include "cli/push.h"
#include "cli/record.h"

namespace sonde::cli {

CLI::App* add_record(CLI::App& app, RecordOptions& options) {
    CLI::App* command =
        app.add_subcommand("record", "Run a program, and record where its time and memory go");
    command->add_flag("--cpu", options.cpu, "Sample CPU time (default: with --heap)");
    command->add_flag("--heap", options.heap, "Track every allocation (default: with --cpu)");
    command->add_flag("--wall", options.wall, "With CPU time, sample where threads wait");
    command->add_flag("--pages", options.pages,
                      "With the heap, track mmap, mremap, munmap and brk");
    command
        ->add_option(
            "--heap-sample", options.heap_sample,
            "Estimate the heap from one allocation in about this many bytes, such as 512KiB")
        ->type_name("BYTES");
    command
        ->add_option("-p,--pid", options.pid,
                     "Attach to a running process, until --duration or Ctrl-C")
        ->type_name("PID")
        ->check(CLI::Range(1, INT_MAX).description(""));
    command->add_option("-F,--frequency", options.frequency, "Samples a second (default: 999)")
        ->type_name("HZ")
        ->check(CLI::Range(1, 100'000).description(""));
    command
        ->add_option("-o,--output", options.output,
                     "The file to write, with %p for the process id, %n for the name and %t for "
                     "the time (default: %n.%p.sonde)")
        ->type_name("FILE");
    command
        ->add_option("-e,--event", options.events,
                     "Also sample these events, by perf's names, such as page-faults,cache-misses")
        ->type_name("EVENTS")
        ->allow_extra_args(false);
    command
        ->add_option("--sampler", options.sampler,
                     "perf or timer (default: perf where it is allowed)")
        ->type_name("S")
        ->check(CLI::IsMember({"perf", "timer"}).description(""));
    command->add_option("--delay", options.delay, "Start recording only after this long")
        ->type_name("TIME");
    command->add_option("--duration", options.duration, "Stop after this long, and send SIGTERM")
        ->type_name("TIME");
    command->add_flag("--keep-running", options.keep_running, "Send no SIGTERM after --duration");
    command->add_flag("--no-wait", options.no_wait,
                      "Stop when the command ends, even if its children go on");
    CLI::Option* rotate =
        command
            ->add_option("--rotate", options.rotate,
                         "Write a finished file, numbered, for each period of this length")
            ->type_name("TIME");
    command->add_option("--keep", options.keep, "Delete all but this many finished files")
        ->type_name("N")
        ->check(CLI::Range(1, INT_MAX).description(""))
        ->needs(rotate);
    command->add_flag("--no-source", options.no_source, "Keep no source code in the recording");
    command->add_flag("-q,--quiet", options.quiet, "Print warnings, but no summary");
    add_record_push_options(*command, options.push);
    command->add_option("command", "The program and its arguments, after an optional --")
        ->type_name("COMMAND...");
    return command;
}

}  // namespace sonde::cli
