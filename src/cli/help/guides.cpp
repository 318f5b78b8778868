#include "cli/help/guides.h"

#include <algorithm>
#include <stdexcept>

namespace sonde::cli {
namespace {

constexpr std::string_view running = "Commands that run a program";
constexpr std::string_view reading = "Commands that read recordings";
constexpr std::string_view helping = "Other commands";

constexpr std::string_view with_program = "[OPTIONS] [--] COMMAND...";
constexpr std::string_view with_process = "[OPTIONS] -p PID";

constexpr std::string_view of_time =
    "A TIME is a number with a unit, such as `500ms`, `2s`, `5m` or `1h`.";
constexpr std::string_view of_signals =
    "A run ends with the last process of the tree. Ctrl-C, SIGTERM and SIGHUP go to the program, "
    "and Sonde goes on until it ends. A second signal finishes at once.";
constexpr std::string_view of_inputs =
    "A file is a recording, or a profile of perf, Callgrind, Cachegrind, Massif, Heaptrack, gprof, "
    "pprof or speedscope, or folded stacks. It is known by its content, and may be compressed. "
    "Several runs are summed, and the rotated files of one run are joined.";
constexpr std::string_view of_filters =
    "A GLOB takes `*`, `?` and `[...]`, and names a function, a library or a source file. WHEN is "
    "a time since the start, such as `1.5s`, or `start`, `end`, or the name of a mark.";

constexpr Explained own_status = {"N", "The program's own status, or 128 + N after signal N."};
constexpr Explained ended_early = {"0", "With -p, or when --duration ended the run."};
constexpr Explained timed_out = {"0", "When --duration ended the run."};
constexpr Explained succeeded = {"0", "Success."};
constexpr Explained wrong_usage = {"2", "Wrong usage."};
constexpr Explained bad_input = {"2", "Wrong usage, or a file that cannot be read or written."};
constexpr Explained own_failure = {"125", "Sonde failed."};
constexpr Explained cannot_run = {"126", "The command cannot be run."};
constexpr Explained not_found = {"127", "The command was not found."};

// NOLINTBEGIN(bugprone-suspicious-missing-comma): paragraphs take several lines.
// clang-format off
std::vector<Guide> make_guides() { return {
    {.title = "sonde",
     .usages = {"COMMAND [OPTIONS] [ARGUMENTS]"},
     .about = {"Sonde shows where a native program's time and memory go, and finds its leaks and "
               "memory errors. The program needs no rebuild.",
               "The commands that run a program follow all of its threads and children, and write "
               "one recording. The commands that read it take the newest one in the working "
               "directory, unless a file is named. They also read other tools' profiles.",
               "Programs in C, C++ and Rust work alike. Debug information, from `-g`, gives their lines."},
     .examples = {{"sonde record -- ./app", "Time, memory and leaks, with a summary"},
                  {"sonde view", "Browse that recording"},
                  {"sonde export -o flame.svg", "Draw its flame graph"},
                  {"sonde check -- ./app", "Find overruns and uses after free"},
                  {"sonde stacks -p 1234", "See where a process is stuck"}},
     .statuses = {succeeded,
                  {"N", "A command that ran a program gives that program's status, or 128 + N "
                        "after signal N."},
                  {"1", "`check` found errors, or `diff --fail-above` was exceeded."},
                  bad_input, own_failure, cannot_run, not_found},
     .see_also = {"sonde-valgrind", "perf", "valgrind"}},

    {.title = "sonde record",
     .heading = running,
     .usages = {with_program, with_process},
     .about = {"Records the CPU time and the heap of a program, with its threads and children. It "
               "writes one file, and ends with a summary on standard error.",
               "CPU samples come from perf events or, where those are refused, from timers. Every "
               "allocation is tracked with its stack, and the heap is scanned for leaks at exit. "
               "The file holds names and source, so it opens on another machine. Only its owner "
               "can read it.",
               of_signals,
               "With -p, the first signal finishes the file, and the process is left running. "
               "SIGRTMIN to Sonde scans for leaks, SIGRTMIN+1 pauses and SIGRTMIN+2 resumes.",
               of_time},
     .examples = {{"sonde record -- ./app input.txt", "CPU time, the heap and leaks"},
                  {"sonde record --cpu -o app.sonde -- ./app", "CPU time alone"},
                  {"sonde record --wall -- ./app", "Waits on locks and I/O too"},
                  {"sonde record -p 1234 --duration 10s", "A process that is running"},
                  {"sonde record --rotate 1m --keep 9 -- ./app", "A service's last minutes"},
                  {"sonde record --rotate 15s --push https://pyroscope.example -- ./app",
                   "A service, for Grafana Pyroscope"}},
     .statuses = {own_status, ended_early, wrong_usage, own_failure, cannot_run, not_found},
     .see_also = {"sonde-report", "sonde-view", "sonde-export", "sonde-push", "sonde-doctor"}},

    {.title = "sonde count",
     .heading = running,
     .usages = {with_program},
     .about = {"Counts every instruction and call of a program, as Callgrind does. The counts "
               "repeat however busy the machine is, so they suit a gate in CI.",
               "The program runs under Sonde's translator, so it must be started here, and it runs "
               "more slowly. Giving a cache's size also turns on --cache.",
               of_signals, of_time},
     .examples = {{"sonde count -- ./app", "Instructions and calls"},
                  {"sonde count --cache --branches -- ./app", "Misses and mispredictions too"},
                  {"sonde count --only parse -- ./app", "One function, with its callees"},
                  {"sonde count -q -o new.sonde -- ./app", "For sonde diff"}},
     .statuses = {own_status, timed_out, wrong_usage, own_failure, cannot_run, not_found},
     .see_also = {"sonde-report", "sonde-diff", "sonde-stat", "sonde-valgrind"}},

    {.title = "sonde check",
     .heading = running,
     .usages = {with_program},
     .about = {"Finds overruns, uses after free, uninitialised values and leaks, as Memcheck does "
               "and with its options. The exit status is 1 if there are any.",
               "Each error is printed once, as it happens, and is kept in a recording. A yes|no "
               "option by itself means yes. Memcheck's other options are accepted, and a warning "
               "names each one that has no effect. For tools that expect Valgrind, there is "
               "`sonde-valgrind`.",
               of_signals, of_time},
     .examples = {{"sonde check -- ./app", "Errors and leaks"},
                  {"sonde check --track-origins -- ./app", "Trace uninitialised values"},
                  {"sonde check --undef-value-errors=no -- ./app", "Faster, without those"},
                  {"sonde check --stop-on-error -- ./app", "See the first error in gdb"},
                  {"sonde check --gen-suppressions -- ./app", "Print suppressions"},
                  {"sonde check --suppressions=app.supp -- ./app", "Leave out known errors"}},
     .statuses = {{"N", "The program's own status, if nothing was found. After signal N it is "
                        "128 + N, whatever was found."},
                  {"1", "A process had an error or a definite leak. --error-exitcode changes it."},
                  wrong_usage, own_failure, cannot_run, not_found},
     .see_also = {"sonde-valgrind", "sonde-report", "sonde-view", "gdb"}},

    {.title = "sonde stacks",
     .heading = running,
     .usages = {with_process, "[OPTIONS] CORE [FILE...]",
                "--after TIME [OPTIONS] [--] COMMAND...",
                "--interval TIME [OPTIONS] [--] COMMAND...",
                "--at PLACE [OPTIONS] [--] COMMAND..."},
     .about = {"Prints where every thread of a process or a core file is, with its arguments, and "
               "names any deadlock. With --at, it counts the stacks that reach a place.",
               "The stacks go to standard output. Each form also writes a recording with the "
               "metric `hits`, of which `sonde export` draws a flame graph. A running process is "
               "stopped only while its stacks are copied.",
               of_time},
     .examples = {{"sonde stacks -p 1234", "What is it doing?"},
                  {"sonde stacks -p 1234 --interval 1s -n 2", "Does it move?"},
                  {"sonde stacks --after 30s -- ./app", "Why does it hang?"},
                  {"sonde stacks core", "Where did it crash?"},
                  {"sonde stacks --at parse -- ./app", "Who calls this, and how often?"}},
     .statuses = {{"N", "The program's own status, or 128 + N after signal N. It is never 0 for a "
                        "program that --after had to end."},
                  {"0", "With -p or a core file, or when --duration ended the run."},
                  {"2", "Wrong usage, an unknown place, or a core that cannot be read in full."},
                  own_failure, cannot_run, not_found},
     .see_also = {"sonde-record", "sonde-export", "gdb"}},

    {.title = "sonde stat",
     .heading = running,
     .usages = {with_program, with_process},
     .about = {"Gives a program's totals, as `perf stat` does: its time, faults and context "
               "switches, and where the CPU counts them, its cycles, instructions and branches.",
               "It prints on standard error, and writes no recording. `:u` after an event's name "
               "counts it only in user code, and `:k` only in the kernel. -e can be repeated.",
               of_signals, of_time},
     .examples = {{"sonde stat -- ./app", "The usual events"},
                  {"sonde stat -r 10 -- ./app", "The mean and its spread"},
                  {"sonde stat -e page-faults --json -- ./app", "One event, for a script"},
                  {"sonde stat -p 1234 --duration 5s", "A process that is running"}},
     .statuses = {own_status, ended_early, wrong_usage, own_failure, cannot_run, not_found},
     .see_also = {"sonde-count", "sonde-record", "sonde-doctor", "perf-stat"}},

    {.title = "sonde report",
     .heading = reading,
     .usages = {"[FILE...] [OPTIONS]"},
     .about = {"Shows a recording, or another tool's profile, in the terminal. Without --view it "
               "gives the summary.",
               of_inputs, of_filters},
     .examples = {{"sonde report", "The newest recording"},
                  {"sonde report app.sonde --view tree", "Calls, from the top"},
                  {"sonde report --view flat --metric allocations", "Who allocates most often"},
                  {"sonde report --view lines --function parse", "The cost of each line"},
                  {"sonde report --view leaks", "What was lost"},
                  {"sonde report --focus parse --own-code --json", "A part, for a script"},
                  {"sonde report --tui", "Browse with the keyboard"}},
     .statuses = {succeeded, bad_input},
     .see_also = {"sonde-record", "sonde-view", "sonde-export", "sonde-diff"}},

    {.title = "sonde view",
     .heading = reading,
     .usages = {"[FILE...] [OPTIONS]"},
     .about = {"Opens a recording, or another tool's profile, in your browser: flame graphs, call "
               "trees, source and the heap over time. It serves 127.0.0.1 alone, until Ctrl-C.",
               "The address is printed on standard output. A recording that is still being written "
               "is followed as it grows. `sonde export -o report.html` writes the same page as one "
               "file.",
               of_inputs, of_filters},
     .examples = {{"sonde view", "The newest recording"},
                  {"sonde view callgrind.out.1234", "Another tool's file"},
                  {"sonde view new.sonde --baseline old.sonde", "What has changed"},
                  {"sonde view --no-open --port 8080", "For ssh -L 8080:127.0.0.1:8080"}},
     .statuses = {{"0", "It was ended by Ctrl-C or SIGTERM."},
                  {"2", "Wrong usage, a file that cannot be read, or a port that is taken."}},
     .see_also = {"sonde-record", "sonde-report", "sonde-export", "xdg-open"}},

    {.title = "sonde export",
     .heading = reading,
     .usages = {"[FILE...] -o OUT [OPTIONS]"},
     .about = {"Writes a recording, or another tool's profile, as a page, a picture or another "
               "tool's file. The name of OUT tells the format.",
               "It says on standard error which format and metric it chose. If it fails, an "
               "existing OUT stays as it was. Pictures of the call graph need Graphviz.",
               of_inputs, of_filters},
     .examples = {{"sonde export -o report.html", "The viewer, as one file"},
                  {"sonde export -o flame.svg", "A flame graph"},
                  {"sonde export -o heap.svg --metric peak", "One of the heap at its peak"},
                  {"sonde export -o calls.png", "The call graph"},
                  {"sonde export app.sonde -o app.pb.gz", "For pprof"},
                  {"sonde export --format folded -o -", "Folded stacks, to a pipe"}},
     .statuses = {succeeded, bad_input},
     .see_also = {"sonde-record", "sonde-report", "sonde-view", "dot"}},

    {.title = "sonde diff",
     .heading = reading,
     .usages = {"OLD NEW [OPTIONS]", "--old FILE... --new FILE... [OPTIONS]"},
     .about = {"Shows how a metric changed between two runs, in all and by function, and marks the "
               "changes that are only noise. With --fail-above it is a gate for CI.",
               "A side is any file that `sonde report` reads, a directory, or a wildcard in "
               "quotes. Each side's runs are averaged. Functions are paired by name, so the "
               "program may have been rebuilt.",
               of_filters},
     .examples = {{"sonde diff old.sonde new.sonde", "What has changed"},
                  {"sonde diff old/ new/ --metric peak", "Several runs a side"},
                  {"sonde diff old/ new/ --fail-above 5%", "A gate"},
                  {"sonde diff old/ new/ -o change.md", "For a pull request"},
                  {"sonde diff old/ new/ -o change.svg", "A differential flame graph"}},
     .statuses = {{"0", "The runs were compared, and any limit was kept."},
                  {"1", "The total grew by more than --fail-above. The output is still written."},
                  {"2", "Wrong usage, a file that cannot be read, or runs that --fail-above "
                        "cannot judge."}},
     .see_also = {"sonde-record", "sonde-count", "sonde-report"}},

    {.title = "sonde push",
     .heading = reading,
     .usages = {"--url URL [OPTIONS] FILE..."},
     .about = {"Sends the CPU and heap profiles of finished recordings to Grafana Pyroscope. To "
               "send them while a program runs, use `sonde record --rotate TIME --push URL`.",
               "The token comes from --token-file or SONDE_PUSH_TOKEN, and never from the command "
               "line. A file that is still being recorded is left out.",
               of_time},
     .examples = {{"sonde push --url https://pyroscope.example app.sonde", "One recording"},
                  {"sonde push --url https://pyroscope.example --label env=prod recordings/",
                   "All those of a folder, with a label"}},
     .statuses = {{"0", "The server took every profile."},
                  {"1", "The server did not take some profile."},
                  {"2", "Wrong usage, or a file that cannot be read."}},
     .see_also = {"sonde-record", "sonde-export"}},

    {.title = "sonde doctor",
     .heading = helping,
     .usages = {"[OPTIONS]"},
     .about = {"Tries what Sonde needs of this machine, such as perf events and the right to "
               "attach. For each limit, it says what Sonde does instead, and how to lift it.",
               "It changes nothing, and uses no network."},
     .examples = {{"sonde doctor", "For you"},
                  {"sonde doctor --json", "For a script"}},
     .statuses = {{"0", "Whatever it finds."}, wrong_usage},
     .see_also = {"sonde-record", "sonde-stat"}},

    {.title = "sonde completion",
     .heading = helping,
     .usages = {"SHELL"},
     .about = {"Prints the script that completes the commands, options and values of `sonde` and "
               "`sonde-valgrind`. An installed Sonde has these scripts in place already.",
               "Each example is a line for a shell's start-up file. In zsh, it must follow "
               "`compinit`. bash completes the profiled program's own arguments only with the "
               "bash-completion package."},
     .examples = {{R"sh(eval "$(sonde completion bash)")sh", "In ~/.bashrc"},
                  {R"sh(eval "$(sonde completion zsh)")sh", "In ~/.zshrc, after compinit"},
                  {"sonde completion fish | source", "In ~/.config/fish/config.fish"}},
     .statuses = {succeeded, wrong_usage},
     .see_also = {"sonde-help", "bash", "zsh", "fish"}},

    {.title = "sonde help",
     .heading = helping,
     .usages = {"[COMMAND]", "--man-pages DIR"},
     .about = {"Shows what `sonde COMMAND --help` shows, or without a command, the list of them."},
     .examples = {{"sonde help record", "One command"},
                  {"sonde help --man-pages man/man1", "For man -M man sonde"}},
     .statuses = {succeeded, bad_input},
     .see_also = {"sonde-completion", "man"}},

    {.title = "sonde-valgrind",
     .usages = {"[--tool=NAME] [OPTIONS] COMMAND..."},
     .about = {"Sonde with Valgrind's command line, defaults, output and exit status, for the "
               "scripts and tools that expect them. Valgrind's other options are accepted, and a "
               "warning names each one that has no effect.",
               "Options come from `~/.valgrindrc`, VALGRIND_OPTS, `./.valgrindrc` and the command "
               "line, and a later one wins. `--memcheck:leak-check=full` is for that tool alone.",
               "It leaves no recording. For Sonde's own views, use `sonde check`, `sonde count` or "
               "`sonde record`. There is no Helgrind, DRD or DHAT."},
     .examples = {{"sonde-valgrind --leak-check=full --error-exitcode=1 ./app", "Fail on errors and leaks"},
                  {"sonde-valgrind --tool=massif ./app", "The heap over time, for ms_print"},
                  {"sonde-valgrind --tool=callgrind --toggle-collect=parse ./app", "One function's counts, for KCachegrind"},
                  {"sonde-valgrind --tool=cachegrind --help", "Another tool's options"}},
     .statuses = {{"N", "The program's own status, or that of --error-exitcode. If the program "
                        "dies of a signal, so does `sonde-valgrind`."},
                  {"1", "Wrong usage, as with Valgrind."},
                  own_failure, cannot_run, not_found},
     .see_also = {"sonde-check", "sonde-count", "valgrind"}},
}; }
// clang-format on
// NOLINTEND(bugprone-suspicious-missing-comma)

}  // namespace

const Guide& guide_to(const Command& command) {
    static const std::vector<Guide> guides = make_guides();
    const std::string title = command.title();
    const auto found = std::ranges::find(guides, title, &Guide::title);
    if (found != guides.end()) return *found;
    throw std::logic_error('`' + title + "` needs a guide in src/cli/help/guides.cpp");
}

}  // namespace sonde::cli
