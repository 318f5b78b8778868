#include "render/export/speedscope.h"

#include <algorithm>
#include <optional>

#include "analysis/arithmetic.h"
#include "render/export/sample_rows.h"
#include "render/text.h"

namespace sonde::render {
namespace {

// The file lists the functions that are used, and stacks are lists of their numbers.
class SpeedscopeFrames {
public:
    SpeedscopeFrames(const profile::Profile& profile, std::span<const profile::Sample> samples)
        : profile_(profile), numbers_(profile.functions.size()) {
        base::Table<profile::StackId, uint8_t> is_seen(profile.stacks.size());
        for (const profile::Sample& sample : samples) {
            // speedscope takes an empty stack for idle time.
            if (sample.stack == profile::StackId::empty && no_stack_.empty()) {
                no_stack_ = add(R"("name":"[no stack]")");
            }
            for (profile::StackId id = sample.stack;
                 id != profile::StackId::empty && !std::exchange(is_seen[id], 1);
                 id = profile.stacks[id].caller) {
                for (const auto& line : profile.lines_of(profile.stacks[id].frame)) {
                    add_function(line.function);
                }
            }
        }
    }

    const std::string& list() const { return list_; }

    void append_stack(profile::StackId stack, std::string& text) {
        for (; stack != profile::StackId::empty; stack = profile_.stacks[stack].caller) {
            for (const auto& line : profile_.lines_of(profile_.stacks[stack].frame)) {
                path_.push_back(line.function);
            }
        }
        text += '[';
        if (path_.empty()) text += no_stack_;
        for (; !path_.empty(); path_.pop_back()) {
            text += numbers_[path_.back()];
            if (path_.size() > 1) text += ',';
        }
        text += ']';
    }

private:
    std::string add(std::string_view keys) {
        list_ += fmt::format("{}\n{{{}}}", count_ == 0 ? "" : ",", keys);
        return std::to_string(count_++);
    }

    void add_function(profile::FunctionId id) {
        if (!numbers_[id].empty()) return;
        const profile::Function& function = profile_.functions[id];
        std::string keys = R"("name":)" + json_string(function.name);
        if (function.file != profile::FileId::unknown) {
            keys += R"(,"file":)" + json_string(profile_.files[function.file]);
            if (function.line != 0) keys += fmt::format(R"(,"line":{})", function.line);
        }
        numbers_[id] = add(keys);
    }

    const profile::Profile& profile_;
    base::Table<profile::FunctionId, std::string> numbers_;
    std::string no_stack_;
    std::string list_;
    size_t count_ = 0;
    std::vector<profile::FunctionId> path_;
};

struct SpeedscopeThread {
    profile::ThreadId id{};
    int64_t total = 0;
    std::span<const profile::Sample> samples;
};

// The costliest comes first, since speedscope opens on the first.
std::vector<SpeedscopeThread> split_for_speedscope(std::vector<profile::Sample>& samples) {
    std::ranges::stable_sort(samples, {}, &profile::Sample::thread);
    std::vector<SpeedscopeThread> threads;
    for (const profile::Sample& sample : samples) {
        if (threads.empty() || threads.back().id != sample.thread) {
            threads.push_back({sample.thread, 0, {&sample, size_t{0}}});
        }
        SpeedscopeThread& thread = threads.back();
        analysis::add(thread.total, sample.value);
        thread.samples = {thread.samples.data(), thread.samples.size() + 1};
    }
    if (threads.empty()) threads.emplace_back();  // A file needs a profile.
    std::ranges::stable_sort(threads, std::greater(), &SpeedscopeThread::total);
    return threads;
}

// "metric", "pid" and "tid" are for Sonde. speedscope passes over keys that it does not know.
std::string speedscope_keys(const profile::Profile& profile, const SpeedscopeThread& thread,
                            const analysis::Measure& measure) {
    const bool is_known = profile.threads.has(thread.id);
    const profile::Thread row = is_known ? profile.threads[thread.id] : profile::Thread();
    const std::string_view unit = measure.unit == "ns"      ? "nanoseconds"
                                  : measure.unit == "bytes" ? "bytes"
                                                            : "none";
    const std::string name = !row.name.empty() ? row.name
                             : row.tid != 0    ? fmt::format("thread {}", row.tid)
                                               : measure.name;
    return fmt::format(R"("type":"sampled","name":{},"unit":"{}","metric":{},"pid":{},"tid":{},)"
                       R"("startValue":0,"endValue":{})",
                       json_string(name), unit, json_string(measure.name),
                       is_known ? profile.processes[row.process].pid : 0, row.tid,
                       format_exact(thread.total, measure.decimals));
}

}  // namespace

void write_speedscope(const analysis::Selection& selection, const ViewOptions& options,
                      const Sink& sink) {
    const profile::Profile& profile = selection.profile();
    const analysis::Measure& measure = selection.measure(options.metric);
    std::vector<profile::Sample> samples = sample_rows(selection, measure, "speedscope");
    SpeedscopeFrames frames(profile, samples);
    const std::string title = fmt::format(
        "{}: {}{}",
        format_command(profile.run.command.empty() ? options.files : profile.run.command),
        measure.name,
        profile.import.callers == profile::Callers::estimated ? ", estimated stacks" : "");

    std::string text = fmt::format(
        R"({{"$schema":"https://www.speedscope.app/file-format-schema.json","exporter":"sonde",)"
        R"("name":{},"shared":{{"frames":[{}]}},"profiles":[)",
        json_string(title), frames.list());
    const std::vector<SpeedscopeThread> threads = split_for_speedscope(samples);
    for (const SpeedscopeThread& thread : threads) {
        if (&thread != threads.data()) text += ',';
        // With the weights first, a cut file still has whole samples.
        text += "\n{" + speedscope_keys(profile, thread, measure) + ",\n\"weights\":[";
        for (const profile::Sample& sample : thread.samples) {
            if (&sample != thread.samples.data()) text += ',';
            text += format_exact(sample.value, measure.decimals);
            flush_if_full(text, sink);
        }
        text += "],\n\"samples\":[\n";
        for (const profile::Sample& sample : thread.samples) {
            if (&sample != thread.samples.data()) text += ",\n";
            frames.append_stack(sample.stack, text);
            flush_if_full(text, sink);
        }
        text += "]}";
    }
    sink(text + "]}\n");
}

}  // namespace sonde::render
