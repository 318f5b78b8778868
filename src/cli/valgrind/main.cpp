#include "cli/valgrind/main.h"

#include <sys/prctl.h>

#include <csignal>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/help.h"
#include "cli/valgrind/help.h"
#include "cli/valgrind/tools.h"

namespace sonde::cli {
namespace {

constexpr int status_bad_option = 1;

// Without a core file, which would replace the program's.
void die_of(int signal) {
    prctl(PR_SET_DUMPABLE, 0);
    std::signal(signal, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    sigprocmask(SIG_UNBLOCK, &only, nullptr);
    raise(signal);
}

capture::Outcome run_tool(const Invocation& invocation) {
    const Choices& choices = invocation.choices;
    Voice voice(invocation);
    switch (choices.tool) {
        case Tool::memcheck:
            return run_memcheck(invocation, voice);
        case Tool::massif:
            return choices.massif.counts_pages ? run_page_massif(choices, voice)
                                               : run_massif(choices, voice);
        case Tool::callgrind:
        case Tool::cachegrind:
            return run_grind(choices, voice);
        case Tool::none:
            break;
    }
    return run_no_tool(choices, voice);
}

int answer(const Invocation& invocation) {
    if (invocation.wants_version) {
        print(valgrind_version());
        return 0;
    }
    if (invocation.wants_help) {
        print_help(valgrind_command(tool_bit(invocation.choices.tool)));
        return 0;
    }
    const capture::Outcome outcome = run_tool(invocation);
    if (outcome.ending && outcome.ending->signal != 0) die_of(outcome.ending->signal);
    if (outcome.should_die_of_sigint) die_of(SIGINT);
    return outcome.status;
}

}  // namespace

bool is_run_as_valgrind(int argc, const char* const* argv) {
    if (argc > 0 && base::file_name(argv[0]).ends_with("valgrind")) return true;
    std::error_code error;
    return std::filesystem::read_symlink("/proc/self/exe", error).filename() == "sonde-valgrind";
}

int run_as_valgrind(int argc, const char* const* argv) {
    name_errors_after("sonde-valgrind");
    try {
        return answer(read_invocation({argv, argv + argc}));
    } catch (const base::Error& error) {
        print_error(error.what());
        if (error.status() != base::status_bad_input) return error.status();
        print_error("Use --help for more information.");
        return status_bad_option;
    }
}

}  // namespace sonde::cli
