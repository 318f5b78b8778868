// Callgrind and Cachegrind: a counted run, exported by process, dump and thread.
#include <algorithm>
#include <set>

#include "analysis/warnings.h"
#include "base/error.h"
#include "cli/input.h"
#include "cli/valgrind/grind_summary.h"
#include "cli/valgrind/profile_files.h"
#include "cli/valgrind/scratch_recording.h"
#include "cli/valgrind/tools.h"
#include "render/export/counted_grind.h"

namespace sonde::cli {
namespace {

// From one of the program's dumps to the next.
struct DumpedPart {
    std::string from;  // As a filter names them.
    std::string to;
    std::string trigger = "Program termination";
};

capture::Counting counting_for(const GrindChoices& grind) {
    capture::Counting counting = grind.counting;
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

std::vector<DumpedPart> dumped_parts(const profile::Profile& profile, uint32_t pid) {
    std::vector<profile::Mark> marks = profile.marks;
    std::erase_if(marks, [&](const profile::Mark& mark) {
        return profile.processes[profile.threads[mark.thread].process].pid != pid;
    });
    std::ranges::stable_sort(marks, {}, &profile::Mark::time);
    std::vector<DumpedPart> parts(1);
    std::map<std::string, size_t> uses;
    for (const profile::Mark& mark : marks) {
        parts.back().to = fmt::format("{}#{}", mark.name, ++uses[mark.name]);
        parts.back().trigger = "Client Request: " + render::printable(mark.name);
        parts.push_back({.from = parts.back().to});
    }
    return parts;
}

std::vector<uint32_t> tids_of(const profile::Profile& profile, uint32_t pid) {
    std::vector<uint32_t> tids = {pid};
    std::set<uint32_t> seen = {pid};
    for (const profile::Thread& thread : profile.threads) {
        if (profile.processes[thread.process].pid == pid && seen.insert(thread.tid).second) {
            tids.push_back(thread.tid);
        }
    }
    return tids;
}

class GrindWriter {
public:
    GrindWriter(const Choices& choices, const Input& input, ProfileFiles& files,
                const RecordedProcess& process)
        : choices_(choices),
          input_(input),
          files_(files),
          process_(process),
          filter_(input.filter) {
        filter_.process = std::to_string(process.pid);
    }

    EventTotals totals() const {
        EventTotals totals;
        const analysis::Selection selection(input_.profile, filter_);
        for (const analysis::Measure& measure : selection.measures()) {
            totals[measure.name] = measure.total;
        }
        return totals;
    }

    void write_cachegrind() const {
        files_.write(process_.pid, "", [&](const render::Sink& sink) {
            render::write_counted_cachegrind(analysis::Selection(input_.profile, filter_), {}, sink,
                                             {.command = process_.command});
        });
    }

    // The dumps are NAME.1, NAME.2 and so on, and the rest is NAME. Threads add -01, -02...
    void write_callgrind() const {
        const std::vector<DumpedPart> parts = dumped_parts(input_.profile, process_.pid);
        const bool by_thread = choices_.grind.separates_threads;
        const auto tids = by_thread ? tids_of(input_.profile, process_.pid) : std::vector{0U};
        if (by_thread) files_.write(process_.pid, "", [](const render::Sink&) {});
        for (size_t part = 1; part <= parts.size(); ++part) {
            for (size_t thread = 1; thread <= tids.size(); ++thread) {
                analysis::Filter filter = filter_;
                filter.from = parts[part - 1].from;
                filter.to = parts[part - 1].to;
                std::string suffix = part == parts.size() ? "" : fmt::format(".{}", part);
                std::string header = fmt::format("pid: {}\npart: {}\n", process_.pid, part);
                if (by_thread) {
                    filter.thread = std::to_string(tids[thread - 1]);
                    suffix += fmt::format("-{:02}", thread);
                    header += fmt::format("thread: {}\n", thread);
                }
                write_part(filter, suffix,
                           header + "desc: Trigger: " + parts[part - 1].trigger + '\n');
            }
        }
    }

private:
    void write_part(const analysis::Filter& filter, const std::string& suffix,
                    const std::string& header) const {
        const GrindChoices& grind = choices_.grind;
        const render::GrindLayout layout{.has_addresses = grind.has_addresses,
                                         .has_lines = grind.has_lines || !grind.has_addresses,
                                         .has_jumps = grind.has_jumps,
                                         .numbers_names = grind.numbers_names,
                                         .command = process_.command,
                                         .header = header};
        files_.write(process_.pid, suffix, [&](const render::Sink& sink) {
            render::write_counted_callgrind(analysis::Selection(input_.profile, filter), {}, sink,
                                            layout);
        });
    }

    const Choices& choices_;
    const Input& input_;
    ProfileFiles& files_;
    const RecordedProcess& process_;
    analysis::Filter filter_;
};

// The others are about views that these files do not have.
std::vector<profile::Warning> warnings_for_files(const Input& input) {
    std::vector<profile::Warning> warnings =
        analysis::warnings(analysis::Selection(input.profile, input.filter));
    std::erase_if(warnings, [](const profile::Warning& warning) {
        return warning.id == "context-budget" || warning.id == "unoptimised";
    });
    return warnings;
}

void write_grind_files(const Choices& choices, const Input& input, ProfileFiles& files,
                       Voice& voice) {
    for (const RecordedProcess& process : recorded_processes(input.profile)) {
        const bool is_first = process.pid == voice.first_pid();
        if (process.has_escaped && !is_first) continue;
        if (process.has_escaped) voice.mention_escape();
        const GrindWriter writer(choices, input, files, process);
        if (files.has_file_for(process.pid)) {
            choices.tool == Tool::callgrind ? writer.write_callgrind() : writer.write_cachegrind();
        }
        if (process.is_fork && choices.children.silences_forks) continue;
        if (!is_first && !process.is_fork) voice.greet(process.pid, process.command);
        voice.say(process.pid, grind_summary(choices.tool, writer.totals()));
    }
}

}  // namespace

capture::Outcome run_grind(const Choices& choices, Voice& voice) {
    ProfileFiles files(choices, voice);
    const ScratchRecording recording;
    capture::Options options = voice.run_options();
    options.output = recording.path();
    files.test_at_launch(options);
    const capture::Outcome outcome = capture::run_counted(options, counting_for(choices.grind));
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
