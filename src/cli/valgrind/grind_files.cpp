#include "cli/valgrind/grind_files.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "cli/valgrind/grind_summary.h"
#include "render/export/counted_grind.h"

namespace sonde::cli {
namespace {

// All the images of one process.
struct RecordedProcess {
    uint32_t pid = 0;
    std::vector<std::string> command;  // Of the last image.
    bool is_fork = false;              // It has executed nothing.
    bool has_escaped = false;          // Into a program that was not followed.
};

// From one of the program's dumps to the next.
struct DumpedPart {
    std::string from;  // As a filter names them.
    std::string to;
    std::string trigger = "Program termination";
};

// In the order of their starts.
std::vector<RecordedProcess> recorded_processes(const profile::Profile& profile) {
    std::vector<RecordedProcess> processes;
    std::map<uint32_t, size_t> places;
    for (const profile::Process& image : profile.processes) {
        const auto [place, is_new] = places.try_emplace(image.pid, processes.size());
        if (is_new) processes.emplace_back();
        processes[place->second] = {.pid = image.pid,
                                    .command = image.command,
                                    .is_fork = is_new && image.parent,
                                    .has_escaped = image.ending == profile::Ending::exec};
    }
    return processes;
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

// As a filter names them, with the first thread first. A thread that counted nothing is not there.
std::vector<std::string> threads_of(const profile::Profile& profile, uint32_t pid) {
    std::vector<std::string> threads;
    std::set<uint32_t> seen;
    for (const profile::Thread& thread : profile.threads) {
        if (profile.processes[thread.process].pid == pid && seen.insert(thread.tid).second) {
            threads.insert(thread.tid == pid ? threads.begin() : threads.end(),
                           std::to_string(thread.tid));
        }
    }
    return threads;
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
        std::vector<std::string> threads;
        if (by_thread) threads = threads_of(input_.profile, process_.pid);
        if (threads.empty()) threads.emplace_back();
        if (by_thread) files_.write(process_.pid, "", [](const render::Sink&) {});
        for (size_t part = 1; part <= parts.size(); ++part) {
            for (size_t thread = 1; thread <= threads.size(); ++thread) {
                analysis::Filter filter = filter_;
                filter.thread = threads[thread - 1];
                filter.from = parts[part - 1].from;
                filter.to = parts[part - 1].to;
                std::string suffix = part == parts.size() ? "" : fmt::format(".{}", part);
                std::string header = fmt::format("pid: {}\npart: {}\n", process_.pid, part);
                if (by_thread) {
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
        const analysis::Selection selection(input_.profile, filter);
        const bool is_first_thread = filter.thread.empty() || filter.thread == filter.process;
        if (!is_first_thread && selection.total("instructions") == 0) return;
        files_.write(process_.pid, suffix, [&](const render::Sink& sink) {
            render::write_counted_callgrind(selection, {}, sink, layout);
        });
    }

    const Choices& choices_;
    const Input& input_;
    ProfileFiles& files_;
    const RecordedProcess& process_;
    analysis::Filter filter_;
};

}  // namespace

void write_grind_files(const Choices& choices, const Input& input, ProfileFiles& files,
                       Voice& voice) {
    const std::vector<RecordedProcess> processes = recorded_processes(input.profile);
    if (processes.empty()) base::fail("nothing was counted, so there is no file");
    for (const RecordedProcess& process : processes) {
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

}  // namespace sonde::cli
