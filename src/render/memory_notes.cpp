#include "render/memory_notes.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "analysis/arithmetic.h"
#include "analysis/errors.h"
#include "render/heading.h"
#include "render/text.h"

namespace sonde::render {
namespace {

using analysis::Residency;
using analysis::Selection;
using profile::LeakKind;
using profile::ProcessId;

void add_note(Page& page, std::string_view label, const std::string& text) {
    page.note({std::string(label), text});
}

std::string describe_totals(const analysis::Scans& scans) {
    const analysis::Amount& definite = scans.total(LeakKind::definite);
    const analysis::Amount& indirect = scans.total(LeakKind::indirect);
    const analysis::Amount& possible = scans.total(LeakKind::possible);
    analysis::Amount lost = definite;
    analysis::add(lost.blocks, indirect.blocks);
    analysis::add(lost.bytes, indirect.bytes);
    std::string text = lost.blocks == 0 ? "nothing lost"
                                        : fmt::format("{} lost in {}", format_size(lost.bytes),
                                                      format_plural(lost.blocks, "block"));
    if (indirect.blocks != 0) {
        text += fmt::format(" ({} directly, {} indirectly)", format_size(definite.bytes),
                            format_size(indirect.bytes));
    }
    if (possible.blocks != 0) text += ", " + format_size(possible.bytes) + " possibly lost";
    const int64_t reachable = scans.total(LeakKind::reachable).bytes;
    text += "; " + (reachable == 0 ? "nothing" : format_size(reachable)) + " still reachable";
    const auto early = std::ranges::find(scans.latest, profile::LeakScan::Cause::request,
                                         &profile::LeakScan::cause);
    if (early != scans.latest.end()) text += ", as of the scan after " + format_time(early->time);
    return text;
}

struct PartText {
    std::string name;
    std::string meaning;
};

PartText describe_part(const Selection& selection, const Residency& residency, size_t part) {
    const profile::Profile& profile = selection.profile();
    const bool is_sampled = profile.run.heap_sample != 0;
    switch (static_cast<Residency::Part>(part)) {
        case Residency::heap:
            return {"heap", is_sampled ? "what the program requested, estimated"
                                       : "what the program requested"};
        case Residency::overhead:
            if (analysis::has_older_blocks(profile, residency.process)) {
                return {
                    "older blocks and overhead",
                    fmt::format("from before the {}; the allocator's headers and free pages",
                                profile.processes[residency.process].parent ? "fork" : "attach")};
            }
            return {"allocator overhead", "headers, rounding, and free pages that it keeps"};
        case Residency::mappings:
            return {"other mappings", profile.run.tracks_pages
                                          ? "anonymous and shared: see --metric mapped"
                                          : "anonymous and shared: --pages shows who maps them"};
        case Residency::static_data:
            return {"static data", "globals that were written to"};
        case Residency::stacks:
            return {"stacks"};
        case Residency::files:
            return {"files", "code, and other mapped files"};
        case Residency::profiler:
            return {"Sonde's own", "its library and buffers"};
        case Residency::unexplained:
            break;
    }
    return {"unexplained", "resident at some other moment, by the kernel's count"};
}

std::string format_part(const Selection& selection, const Residency& residency, size_t part) {
    const bool is_estimate = selection.profile().run.heap_sample != 0 &&
                             (part == Residency::heap || part == Residency::overhead);
    return (is_estimate ? "~" : "") + format_size(residency.parts[part]);
}

// Heaptrack measures the size, but not its parts.
void add_imported_resident_size(Page& page, const Selection& selection) {
    uint64_t highest = 0;
    for (const profile::Usage& usage : selection.profile().usage) {
        if (!selection.tasks().processes[usage.process] || !selection.window().has(usage.time))
            continue;
        highest = std::max(highest, usage.resident_anonymous + usage.resident_files);
    }
    if (highest == 0) return;
    add_note(page, "Resident",
             format_size(static_cast<int64_t>(highest)) + " at most, with Heaptrack's own");
}

void add_snapshots_stack_size(Page& page, const Selection& selection) {
    uint64_t highest = 0;
    for (const profile::MemorySplit& split : selection.profile().memory_splits) {
        if (selection.window().has(split.time)) highest = std::max(highest, split.stacks);
    }
    if (highest == 0) return;
    add_note(page, "Stacks",
             format_size(static_cast<int64_t>(highest)) + " at most: --view timeline shows when");
}

// An allocator keeps the pages of freed blocks. So where destructors have emptied the heap by the
// time of the split, what was heap shows as overhead, and the allocator is not to blame.
bool keeps_freed_heap(const Selection& selection, const Residency& residency) {
    return residency.misses_heap_peak &&
           selection.peak_of(residency.process).time <= residency.time &&
           residency.parts[Residency::overhead] > residency.parts[Residency::heap];
}

}  // namespace

bool has_heap_rows(const profile::Profile& profile) {
    return !profile.run.is_checked &&
           std::ranges::any_of(profile.processes, &profile::Process::heap_seen);
}

void add_heap_notes(Page& page, const Selection& selection) {
    const profile::Profile& profile = selection.profile();
    if (profile.import.has_only_snapshots) add_snapshots_stack_size(page, selection);
    if (!selection.find("allocations")) return;
    if (!profile.import.format.empty()) add_imported_resident_size(page, selection);
    if (profile.run.heap_sample != 0) {
        add_note(
            page, "Sampled",
            fmt::format("heap figures (~) are estimates, from one allocation in about every {}",
                        format_size(static_cast<int64_t>(profile.run.heap_sample))));
    }
    // A forked child is bound to free its parent's blocks, and sampling skips most blocks.
    int64_t older = 0;
    int64_t unknown = 0;
    for (const ProcessId id : profile.processes.ids()) {
        const profile::Process& process = profile.processes[id];
        if (!selection.tasks().processes[id] || profile.run.heap_sample != 0) continue;
        const bool has_older = analysis::has_older_blocks(profile, id);
        if (has_older && process.parent) continue;
        analysis::add(has_older ? older : unknown, static_cast<int64_t>(process.unknown_frees));
    }
    if (profile.run.is_attached) {
        add_note(
            page, "Attached",
            "blocks from before the attach are not seen" +
                (older == 0 ? ""
                            : ", nor counted when freed (" + format_plural(older, "free") + ")"));
    }
    if (unknown != 0) {
        add_note(page, "Unknown",
                 format_plural(unknown, "free") +
                     " of what was no live block, passed on to the allocator: a double free?");
    }
}

std::string why_not_scanned(const Selection& selection, ProcessId id) {
    const profile::Profile& profile = selection.profile();
    const profile::Process& process = profile.processes[id];
    if (!profile.import.format.empty()) return "the tool that wrote the file makes none";
    if (profile.run.heap_sample != 0) return "its heap was only sampled";
    if (selection.window().to < analysis::end_of(profile, id)) return "none was made before --to";
    if (!process.why_not_scanned.empty()) return process.why_not_scanned;
    if (process.ending == profile::Ending::none) {
        return profile.complete ? "it was still running" : "the recording is unfinished";
    }
    if (profile.run.is_checked) {
        return "it was checked with --leak-check=no, or was killed";
    }
    const auto& status = profile.run.status;
    if (status && status->signal != 0 && process.pid == profile.processes.front().pid) {
        return "it was ended by " + describe_signal(status->signal);
    }
    return "it was killed, or bypassed exit";
}

void add_leak_totals(Page& page, const Selection& selection) {
    const analysis::Scans& scans = selection.scans();
    std::string_view label = "Leaks";
    const auto add = [&](const std::string& text) {
        add_note(page, std::exchange(label, ""), text);
    };
    const profile::Import& import = selection.profile().import;
    if (import.has_only_snapshots) return;
    if (!scans.latest.empty()) add(describe_totals(scans));
    if (import.format == "heaptrack" && scans.latest.empty()) {
        add("Heaptrack does not look for pointers, so what is not freed may be lost or in use");
    } else if (!scans.missing.empty()) {
        const ProcessId first = scans.missing.front();
        std::string who = "the program";
        if (selection.profile().processes.size() > 1) {
            who = describe_process(selection.profile(), first);
        }
        std::string text = fmt::format("no scan of {}: {}", who, why_not_scanned(selection, first));
        if (scans.missing.size() > 1)
            text += fmt::format(". Nor of {} more", scans.missing.size() - 1);
        add(text + ". What is not freed may be lost or in use");
    }
    if (const analysis::CheckSums sums = analysis::check_sums(selection);
        sums.suppressed_blocks != 0) {
        add(fmt::format("{} in {} suppressed by the check",
                        format_size(static_cast<int64_t>(sums.suppressed_bytes)),
                        format_plural(static_cast<int64_t>(sums.suppressed_blocks), "block")));
    }
    if (scans.suppressed.empty()) return;
    const analysis::Amount suppressed = scans.all_suppressed();
    add(suppressed.blocks == 0 ? "no suppression matched"
                               : fmt::format("{} in {} suppressed", format_size(suppressed.bytes),
                                             format_plural(suppressed.blocks, "block")));
}

void add_residency_line(Page& page, const Selection& selection, const Residency& residency) {
    constexpr double least_share = 0.05;
    std::vector<size_t> parts(residency.parts.size());
    std::iota(parts.begin(), parts.end(), 0);
    std::ranges::stable_sort(parts, std::greater(), [&](size_t i) { return residency.parts[i]; });
    std::string text = format_size(residency.highest) + " at most" +
                       in_process(selection.profile(), residency.process);
    std::string_view separator = ": ";
    for (const size_t part : parts) {
        if (analysis::share(residency.parts[part], residency.highest) < least_share) break;
        text += fmt::format("{}{} {}", std::exchange(separator, ", "),
                            describe_part(selection, residency, part).name,
                            format_part(selection, residency, part));
    }
    if (analysis::share(residency.untouched, residency.highest) >= least_share) {
        text += "; " + format_size(residency.untouched) + " more of the heap was never touched";
    }
    if (keeps_freed_heap(selection, residency)) {
        text += "; the overhead includes what was freed since the heap's peak";
    } else if (residency.misses_heap_peak) {
        text += "; the heap's peak is at another time";
    }
    add_note(page, "Resident", text);
}

void add_residency_table(Page& page, const Selection& selection, const Residency& residency) {
    page.line({{fmt::format("Resident memory: {} at most, as split after {}",
                            format_size(residency.highest), format_time(residency.time)),
                Style::heading}});
    std::vector<Row> rows;
    for (size_t part = 0; part < residency.parts.size(); ++part) {
        const PartText text = describe_part(selection, residency, part);
        rows.push_back({{format_share(residency.parts[part], residency.highest)},
                        {format_part(selection, residency, part)},
                        {text.name},
                        {text.meaning, Style::faint}});
    }
    const std::vector<Column> layout = {
        {"", Column::number}, {"", Column::number}, {"", Column::precious}, {}};
    page.table(layout, std::move(rows));
    if (residency.untouched > 0) {
        page.paragraph(
            {"  "},
            fmt::format("At least {} of the {} requested was never touched, and so is "
                        "not resident. That hides the overhead.",
                        format_size(residency.untouched), format_size(residency.requested)));
    }
    if (residency.misses_heap_peak) {
        const analysis::HeapPeak& peak = selection.peak_of(residency.process);
        page.paragraph({"  "},
                       fmt::format("This is not the moment of the heap's own peak, of {}.{}",
                                   format_size(peak.bytes),
                                   keeps_freed_heap(selection, residency)
                                       ? " The overhead includes what was freed since then."
                                       : ""));
    }
}

}  // namespace sonde::render
