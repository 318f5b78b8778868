#include "cli/check.h"

#include <unistd.h>

#include <csignal>

#include "base/error.h"
#include "cli/check/children.h"
#include "cli/check/reports.h"
#include "cli/console.h"
#include "render/text.h"

namespace sonde::cli {
namespace {

Choices what_to_check(const CheckOptions& options) {
    Choices choices = default_choices(Dialect::sonde, Tool::memcheck);
    for (const OptionValue& option : options.valgrind) apply_option(choices, option);
    choices.text.is_quiet = options.run.quiet;
    choices.text.lists_errors |= options.lists_errors;
    if (options.stop_on_error) choices.checking.stop_from_error = 1;
    choices.checking.code_cache_bytes = parse_code_cache(options.code_cache);
    settle(choices, Dialect::sonde);
    return choices;
}

std::vector<std::string> own_command(const CheckOptions& options) {
    std::vector<std::string> words = {"sonde", "check"};
    for (const auto& [name, text] : options.valgrind) words.push_back("--" + name + '=' + text);
    return words;
}

void print_after_check(const capture::CheckOutcome& result, bool quiet) {
    render::Page page(terminal_of(STDERR_FILENO));
    page.warnings(result.tally.warnings);
    print_note(page.text());
    if (quiet || result.outcome.path.empty()) return;
    const std::string file = render::printable(render::format_command({result.outcome.path}));
    print_note(result.tally.errors == 0
                   ? fmt::format("Wrote {}.\n", file)
                   : fmt::format("Wrote {0}. To browse it: sonde view {0}\n", file));
}

}  // namespace

int check(const CheckOptions& options) {
    const Choices choices = what_to_check(options);
    if (options.run.command.empty()) {
        base::fail("there is nothing to check. Give a command: sonde check -- ./app");
    }
    capture::Options run = how_to_run(options.run);
    for (const std::string& sentence : choices.unhonoured) print_error("warning: " + sentence);
    choose_children(run, choices.children);
    Log log(choices.log, choices.has_time_stamps);
    run.on_launch = [&](pid_t pid) { log.start(pid); };
    const capture::CheckOutcome result =
        Reports(choices, Dialect::sonde, own_command(options), log).run(run);
    print_after_check(result, options.run.quiet);
    if (result.outcome.should_die_of_sigint) raise(SIGINT);
    return status_of_check(result, choices);
}

}  // namespace sonde::cli
