#include "cli/summary.h"

#include <unistd.h>

#include <csignal>

#include "analysis/warnings.h"
#include "base/error.h"
#include "cli/console.h"
#include "cli/input.h"
#include "formats/load.h"
#include "render/run_notes.h"
#include "render/views.h"

namespace sonde::cli {

constexpr size_t most_crash_lines = 40;

void print_after_recording(const std::string& path, bool quiet) {
    Input input = read_input({path}, {}, quiet ? Names::mangled : Names::labelled);
    if (quiet && !input.profile.errors.empty()) formats::demangle_names(input.profile);
    const analysis::Selection selection(input.profile);
    const render::Terminal terminal = terminal_of(STDERR_FILENO);
    if (!quiet) {
        const render::ViewOptions options{
            .terminal = terminal, .files = {path}, .suggest_commands = true};
        print_note(render::summary_view(selection, options));
        return;
    }
    render::Page page(terminal);
    render::add_crashes(page, selection, most_crash_lines);
    std::vector<profile::Warning> warnings = analysis::warnings(selection);
    // The last of several parts can be as short as it likes.
    if (input.profile.run.part > 1) {
        std::erase_if(warnings, [](const auto& warning) { return warning.id == "few-samples"; });
    }
    page.warnings(warnings);
    print_note(page.text());
}

int finish_recording(const capture::Outcome& outcome, bool quiet) {
    try {
        if (!outcome.path.empty()) print_after_recording(outcome.path, quiet);
    } catch (const base::Error& error) {
        throw base::Error(error.what(), base::status_recording_failed);
    }
    if (outcome.should_die_of_sigint) raise(SIGINT);
    return outcome.status;
}

}  // namespace sonde::cli
