// Callgrind and Cachegrind: a counted run, read back for their files.
#include <map>

#include "analysis/warnings.h"
#include "base/error.h"
#include "cli/input.h"
#include "cli/valgrind/grind_files.h"
#include "cli/valgrind/profile_files.h"
#include "cli/valgrind/scratch_recording.h"
#include "cli/valgrind/tools.h"

namespace sonde::cli {
namespace {

capture::Counting counting_for(const GrindChoices& grind) {
    capture::Counting counting = grind.counting;
    counting.simulates_caches =
        grind.simulates_caches.value_or(counting.i1 || counting.d1 || counting.ll);
    if (grind.collects_at_start) return counting;
    counting.only = grind.toggled;
    counting.starts_toggled_off = grind.toggled.empty();
    return counting;
}

// Where collection starts on, the toggling functions turn it off.
InputOptions reading_for(const GrindChoices& grind) {
    InputOptions options;
    if (grind.collects_at_start) options.filter.shape.prune = grind.toggled;
    options.filter.shape.hide = grind.skipped;
    return options;
}

std::vector<profile::Warning> warnings_for_files(const Input& input) {
    std::vector<profile::Warning> warnings =
        analysis::warnings(analysis::Selection(input.profile, input.filter));
    // These files have no contexts.
    std::erase_if(warnings, [](const auto& warning) { return warning.id == "context-budget"; });
    const std::map<std::string, std::string> spellings = {{"--only ", "--toggle-collect="},
                                                          {"--prune ", "--toggle-collect="},
                                                          {"--hide ", "--fn-skip="}};
    for (profile::Warning& warning : warnings) {
        for (const auto& [own, valgrinds] : spellings) {
            if (warning.text.starts_with(own)) warning.text.replace(0, own.size(), valgrinds);
        }
        if (warning.remedy.find("--view") != std::string::npos) warning.remedy.clear();
    }
    return warnings;
}

}  // namespace

capture::Outcome run_grind(const Choices& choices, Voice& voice) {
    ProfileFiles files(choices, voice);
    const ScratchRecording recording;
    capture::Options options = voice.run_options();
    options.output = recording.path();
    files.test_at_launch(options);
    capture::Outcome outcome = capture::run_counted(options, counting_for(choices.grind));
    if (outcome.path.empty()) return outcome;
    if (outcome.ending && outcome.ending->signal != 0) {
        voice.mention_signal(voice.first_pid(), outcome.ending->signal);
    }
    try {
        Input input = read_input({outcome.path}, reading_for(choices.grind), Names::demangled);
        if (!choices.text.demangles) {
            for (profile::Function& function : input.profile.functions)
                function.name = function.symbol;
        }
        if (choices.grind.has_addresses) find_addresses(input);
        voice.warn(warnings_for_files(input));
        write_grind_files(choices, input, files, voice);
    } catch (const base::Error& error) {
        throw base::Error(error.what(), base::status_recording_failed);
    }
    return files.has_failed() ? capture::Outcome{base::status_recording_failed} : outcome;
}

capture::Outcome run_no_tool(const Choices& choices, Voice& voice) {
    capture::Counting counting = choices.grind.counting;
    counting.starts_stopped = true;
    capture::Outcome outcome = capture::run_counted(voice.run_options(), counting);
    voice.say(voice.first_pid(), "");
    return outcome;
}

}  // namespace sonde::cli
