#include "render/export/perf_script.h"

#include <algorithm>
#include <iterator>

#include "render/export/sample_rows.h"
#include "render/text.h"

namespace sonde::render {
namespace {

// An event is one word that starts with a letter.
std::string perf_event_name(const analysis::Measure& measure) {
    if (measure.name == "cpu" && measure.unit == "ns") return "cpu-clock";
    std::string name = printable(measure.name);
    std::ranges::replace(name, ' ', '_');
    const bool starts_with_letter = !name.empty() && std::isalpha(static_cast<uint8_t>(name[0]));
    return starts_with_letter ? name : "event-" + name;
}

// Readers take a line that starts with '#' for a comment, and with a space for a frame.
std::string perf_task_text(const profile::Profile& profile, const profile::Thread& thread) {
    const profile::Process& process = profile.processes[thread.process];
    constexpr size_t longest_name = 15;
    std::string name(
        head_of(printable(thread.name.empty() ? process.name : thread.name), longest_name));
    if (name.empty()) name = "unknown";
    if (name[0] == '#' || name[0] == ' ') name[0] = '_';
    return fmt::format("{} {:5}/{:<5}", name, process.pid, thread.tid);
}

std::string perf_frame_text(const profile::Profile& profile, profile::FrameId id) {
    const profile::Frame& frame = profile.frames[id];
    const std::string& path = profile.modules[frame.module].path;
    const std::string module = path.empty() ? "[unknown]" : printable(path);
    const auto lines = profile.lines_of(id);
    std::string text;
    for (const profile::SourceLine& line : lines) {
        const std::string name = printable(profile.functions[line.function].name);
        // Readers strip one offset, and stripped code has one in its name.
        const bool has_offset = name.find("+0x") != name.npos;
        text += fmt::format("\t{:16x} {}{} ({})\n", frame.offset, name, has_offset ? "+0x0" : "",
                            &line == &lines.back() ? module : "inlined");
    }
    return text;
}

}  // namespace

void write_perf_script(const analysis::Selection& selection, const ViewOptions& options,
                       const Sink& sink) {
    const profile::Profile& profile = selection.profile();
    const analysis::Measure& measure = selection.measure(options.metric);
    const std::string event = perf_event_name(measure);
    const bool has_times = profile.import.clock == profile::Clock::nanoseconds;
    base::Table<profile::ThreadId, std::string> tasks(profile.threads.size());
    base::Table<profile::FrameId, std::string> frames(profile.frames.size());

    std::string text = "# ========\n";
    if (!profile.run.command.empty()) {
        text += fmt::format("# cmdline : {}\n", printable(format_command(profile.run.command)));
    }
    if (!selection.profile().complete) text += "# complete : no\n";
    text += fmt::format("# unit : {}\n# ========\n#\n", whole_unit(measure.unit, measure.decimals));
    for (const profile::Sample& sample : sample_rows(selection, measure, "perf-script")) {
        std::string& task = tasks[sample.thread];
        if (task.empty()) task = perf_task_text(profile, profile.threads[sample.thread]);
        const profile::Time micros = has_times ? std::max<profile::Time>(sample.time, 0) / 1000 : 0;
        fmt::format_to(std::back_inserter(text), "{} {:5}.{:06}: {:10} {}: \n", task,
                       micros / 1'000'000, micros % 1'000'000, sample.value, event);
        for (profile::StackId id = sample.stack; id != profile::StackId::empty;
             id = profile.stacks[id].caller) {
            std::string& frame = frames[profile.stacks[id].frame];
            if (frame.empty()) frame = perf_frame_text(profile, profile.stacks[id].frame);
            text += frame;
        }
        text += '\n';
        flush_if_full(text, sink);
    }
    sink(text);
}

}  // namespace sonde::render
