#include "cli/check/reports.h"
#include "cli/valgrind/tools.h"

namespace sonde::cli {

capture::Outcome run_memcheck(const Invocation& invocation, Voice& voice) {
    const Choices& choices = invocation.choices;
    Reports reports(choices, Dialect::valgrind, invocation.own_words, voice.log());
    const capture::CheckOutcome result = reports.run(voice.run_options());
    voice.warn(result.tally.warnings);
    if (result.outcome.ending && !reports.has_ended(voice.first_pid())) voice.mention_escape();
    capture::Outcome outcome = result.outcome;
    outcome.status = status_of_check(result, choices);
    if (result.tally.has_killed_command) outcome.ending.reset();
    return outcome;
}

}  // namespace sonde::cli
