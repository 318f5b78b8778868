// The one model. Every source is read into it and every view is computed from it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/table.h"
#include "profile/checks.h"
#include "profile/code.h"
#include "profile/cost.h"
#include "profile/counts.h"
#include "profile/heap.h"
#include "profile/leaks.h"
#include "profile/listing.h"
#include "profile/run.h"

namespace sonde::profile {

struct Profile {
    Run run;
    Import import;
    bool complete = false;  // The recorder finished the file, and all of it was read.
    std::vector<Warning> warnings;

    base::Table<ModuleId, Module> modules;
    base::Table<FileId, std::string> files = {std::string()};
    base::Table<FunctionId, Function> functions;
    std::vector<SourceLine> lines;
    base::Table<FrameId, Frame> frames;
    base::Table<StackId, Stack> stacks = {Stack()};
    std::vector<CodeBlock> code_blocks;
    std::vector<SourceText> source_texts;

    base::Table<ProcessId, Process> processes;
    base::Table<ThreadId, Thread> threads;
    std::vector<Usage> usage;
    std::vector<MemorySplit> memory_splits;
    std::vector<Mark> marks;

    base::Table<MetricId, Metric> metrics;
    std::vector<Sample> samples;
    std::vector<Arc> arcs;
    std::vector<Error> errors;
    std::vector<CheckTotals> check_totals;
    std::vector<UnclosedDescriptor> unclosed_descriptors;

    std::vector<CountedInstruction> instructions;
    base::Table<CodeRunId, CodeRun> code_runs;
    std::vector<Execution> executions;
    std::vector<InstructionEvent> instruction_events;
    std::vector<LeftoverArc> leftover_arcs;
    std::vector<CallTimes> call_times;
    std::vector<Zeroing> zeroings;
    std::vector<CodeSpan> code_spans;
    std::vector<SourceLine> span_lines;
    // For each of `instructions`. Loading makes these from the spans, which it drops.
    std::vector<FrameId> instruction_frames;

    base::Table<SiteId, HeapSite> heap_sites;
    std::vector<HeapStep> heap_steps;
    std::vector<HeapRow> heap_rows;
    std::vector<LifetimeRow> lifetime_rows;

    base::Table<RootId, Root> roots;
    std::vector<LeakScan> leak_scans;
    std::vector<LeakRow> leak_rows;

    // A frame's functions, innermost first.
    std::span<const SourceLine> lines_of(FrameId id) const {
        return std::span(lines).subspan(frames[id].first_line, frames[id].line_count);
    }

    // The same, with the inlined functions that a counted recording's stacks leave out.
    std::span<const SourceLine> all_lines_of(FrameId id) const {
        const Frame& frame = frames[id];
        if (frame.listed_count == 0) return lines_of(id);
        return std::span(lines).subspan(frame.first_line - frame.listed_count, frame.listed_count);
    }

    bool operator==(const Profile&) const = default;
};

}  // namespace sonde::profile
