#include <fmt/chrono.h>

#include <algorithm>

#include "analysis/time_order.h"
#include "base/text.h"
#include "render/check/errors_view.h"
#include "render/count_text.h"
#include "render/heading.h"
#include "render/machine_use_text.h"
#include "render/memory_notes.h"
#include "server/answers.h"
#include "server/parts.h"

namespace sonde::server {
namespace {

using analysis::Selection;
using profile::Profile;

std::string describe_start(const profile::Run& run) {
    constexpr int64_t second = 1'000'000'000;
    if (run.start_unix_ns <= 0) return "";
    return fmt::format("{:%F %T %Z}", fmt::localtime(run.start_unix_ns / second));
}

std::string describe_sampler(const profile::Run& run) {
    if (run.sampler.empty() || run.frequency == 0) return run.sampler;
    return fmt::format("{}, {} samples a second", run.sampler, base::format_count(run.frequency));
}

std::vector<render::Note> facts_of(const Selection& selection) {
    const Profile& profile = selection.profile();
    const profile::Run& run = profile.run;
    const bool is_import = !profile.import.format.empty();
    std::vector<render::Note> facts = {
        {is_import ? "File" : "Recording", render::describe_run(profile)},
        {is_import ? "Written" : "Started", describe_start(run)},
        {"Host", run.host},
        {"Processor", run.cpu_model},
        {"Directory", run.directory},
        {"Sampler", describe_sampler(run)},
        {"Caches", run.is_counted ? "" : run.caches}};
    if (run.profiler_cpu > 0) {
        facts.push_back({"Overhead", base::format_duration(static_cast<double>(run.profiler_cpu)) +
                                         " of CPU time in Sonde's own code"});
    }
    render::Page page({});
    render::add_count_totals(page, selection);
    render::add_check_totals(page, selection);
    render::add_leak_totals(page, selection);
    if (const auto residency = analysis::main_residency(selection); residency && !run.is_checked) {
        render::add_residency_line(page, selection, *residency);
    }
    if (!run.is_checked) render::add_machine_use_line(page, selection);
    render::add_heap_notes(page, selection);
    for (const render::Note& note : page.notes()) {
        if (note.label.empty()) {
            facts.back().text += "; " + note.text;
        } else {
            facts.push_back(note);
        }
    }
    std::erase_if(facts, [](const render::Note& fact) { return fact.text.empty(); });
    return facts;
}

std::string_view name_of(profile::Clock clock) {
    switch (clock) {
        case profile::Clock::nanoseconds:
            return "ns";
        case profile::Clock::instructions:
            return "instructions";
        case profile::Clock::bytes:
            return "bytes";
        case profile::Clock::none:
            break;
    }
    return "none";
}

void write_tasks(Reply& reply, const Profile& profile) {
    reply.key("processes").objects(profile.processes.ids(), [&](profile::ProcessId id) {
        const profile::Process& process = profile.processes[id];
        reply.field("pid", process.pid);
        reply.field("name", process.name);
        reply.key("command").array(process.command);
        reply.field("start", process.start);
        reply.field("end", analysis::end_of(profile, id));
    });
    reply.key("threads").objects(profile.threads, [&](const profile::Thread& thread) {
        reply.field("process", base::index(thread.process));
        reply.field("tid", thread.tid);
        reply.field("name", thread.name);
    });
}

void write_marks(Reply& reply, std::vector<profile::Mark> marks) {
    std::ranges::stable_sort(marks, {}, &profile::Mark::time);
    const std::vector<std::string> words = analysis::words_of_marks(marks);
    auto word = words.begin();
    reply.objects(marks, [&](const profile::Mark& mark) {
        reply.field("time", mark.time);
        reply.field("name", mark.name);
        reply.field("word", *word++);
    });
}

std::string lack_of_heap(const Profile& profile) {
    if (!profile.import.format.empty()) {
        return "This file does not have the heap over time. `sonde record --heap` records it.";
    }
    return profile.run.tracks_heap ? "The heap could not be seen. The overview's warnings say why."
                                   : "The heap was not recorded. `sonde record --heap` records it.";
}

void write_checked_lacks(Reply& reply, const Profile& profile) {
    reply.field("order", "A check takes no samples. `sonde record --cpu` takes them.");
    for (const char* view : {"heap", "sizes", "lifetimes"}) {
        reply.field(view,
                    "A check knows only the blocks that were left at the end. "
                    "`sonde record --heap` measures the rest.");
    }
    if (profile.leak_scans.empty()) {
        reply.field("leaks", "There was no leak scan. The overview says why.");
    }
}

void write_lacks(Reply& reply, const Profile& profile) {
    if (profile.run.is_checked) return write_checked_lacks(reply, profile);
    if (profile.run.is_counted) {
        reply.field("order",
                    "Counts are totals, and have no order. `sonde record --cpu` keeps it.");
    } else if (profile.samples.empty()) {
        reply.field("order", "There are no samples. `sonde record --cpu` takes them.");
    } else if (!analysis::has_time_order(profile)) {
        reply.field("order",
                    "This file does not say when each sample was taken. `sonde record`, perf.data "
                    "and `perf script` keep the times.");
    }
    const bool has_heap = std::ranges::any_of(profile.processes, &profile::Process::heap_seen);
    if (!has_heap) reply.field("heap", lack_of_heap(profile));
    if (has_heap && profile.import.clock == profile::Clock::none) {
        reply.field("heap",
                    "This sum has no times, and --no-pool keeps those of recordings. The metric "
                    "`peak` has the heap at its highest.");
    }
    if (has_heap && !profile.import.has_only_snapshots) return;
    for (const char* view : {"sizes", "lifetimes", "leaks"}) {
        reply.field(view, has_heap ? "Massif keeps only snapshots of the live bytes. "
                                     "`sonde record --heap` measures the rest."
                                   : lack_of_heap(profile));
    }
}

void write_query(Reply& reply, const Query& query) {
    const analysis::Filter& filter = query.filter;
    reply.field("metric", query.metric);
    reply.field("process", filter.process);
    reply.field("thread", filter.thread);
    reply.field("from", filter.from);
    reply.field("to", filter.to);
    reply.key("shape").object([&] {
        reply.key("module").array(filter.shape.modules);
        reply.key("focus").array(filter.shape.focus);
        reply.key("prune").array(filter.shape.prune);
        reply.key("hide").array(filter.shape.hide);
        reply.field("ownCode", filter.shape.own_code);
        reply.field("foldRecursion", filter.shape.fold_recursion);
        reply.field("byThread", filter.shape.by_thread);
        reply.field("group", render::row_noun(filter.shape));
    });
}

}  // namespace

void answer_about(Session& session, const Question&, Reply& reply) {
    const Opened& opened = session.opened();
    const Selected whole = select_most_exact(session, {});
    const Profile& profile = whole.profile();
    reply.object([&] {
        reply.field("version", session.version());
        reply.field("isGrowing", session.is_growing());
        reply.key("files").array(opened.shown.files);
        reply.key("baseline")
            .array(opened.baseline ? opened.baseline->files : std::vector<std::string>());
        reply.key("options").array(opened.options);
        reply.key("command").array(profile.run.command);
        reply.key("facts").objects(facts_of(whole.selection()), [&](const render::Note& fact) {
            reply.field("label", fact.label);
            reply.field("text", fact.text);
        });
        reply.field("format", profile.import.format.empty() ? "sonde" : profile.import.format);
        reply.field("clock", name_of(profile.import.clock));
        reply.field("begin", profile.run.begin);
        reply.field("end", profile.run.duration);
        reply.field("hasStacks", profile.import.callers == profile::Callers::stacks);
        reply.field("isCounted", profile.run.is_counted);
        reply.field("isChecked", profile.run.is_checked);
        write_tasks(reply, profile);
        write_marks(reply.key("marks"), profile.marks);
        write_measures(reply.key("measures"), whole.selection().measures());
        reply.key("lacks").object([&] { write_lacks(reply, profile); });
        reply.key("start").object([&] { write_query(reply, opened.start); });
    });
}

}  // namespace sonde::server
