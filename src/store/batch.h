// What the recorder appends to a recording. Rows without an id take the next ids of their table.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "profile/profile.h"

namespace sonde::store {

// Rows that are added if their id is the next one, and otherwise replace an earlier row.
template <class Id, class Row>
using Updates = std::vector<std::pair<Id, Row>>;

// How often the error with this `number`, of this batch or an earlier one, has been made by now.
struct ErrorCount {
    uint32_t number = 0;
    uint64_t count = 0;
};

// All that was measured since the previous batch. It refers only to itself and earlier batches.
struct Batch {
    std::optional<profile::Run> run;                        // Replaces the earlier one.
    std::optional<std::vector<profile::Warning>> warnings;  // Replace all earlier ones.
    std::vector<profile::Module> modules;
    std::vector<profile::Frame> frames;  // Not yet named.
    std::vector<profile::Stack> stacks;  // The first ever takes id 1.
    Updates<profile::ProcessId, profile::Process> processes;
    Updates<profile::ThreadId, profile::Thread> threads;
    std::vector<profile::Usage> usage;
    std::vector<profile::MemorySplit> memory_splits;
    std::vector<profile::Mark> marks;
    std::vector<profile::Metric> metrics;
    std::vector<profile::Sample> samples;
    std::vector<profile::Arc> arcs;
    std::vector<profile::Error> errors;
    std::vector<ErrorCount> error_counts;
    std::vector<profile::CheckTotals> check_totals;
    std::vector<profile::UnclosedDescriptor> unclosed_descriptors;
    std::vector<profile::HeapSite> heap_sites;
    std::vector<profile::HeapStep> heap_steps;
    std::vector<profile::HeapRow> heap_rows;
    std::vector<profile::LifetimeRow> lifetime_rows;
    std::vector<profile::Root> roots;
    std::vector<profile::LeakScan> leak_scans;
    std::vector<profile::LeakRow> leak_rows;
    std::vector<profile::CountedInstruction> instructions;
    std::vector<profile::CodeRun> code_runs;
    std::vector<profile::Execution> executions;
    std::vector<profile::InstructionEvent> instruction_events;
    std::vector<profile::LeftoverArc> leftover_arcs;
    std::vector<profile::CallTimes> call_times;
    std::vector<profile::Zeroing> zeroings;

    // These are not written. No later batch refers to them, but a thread's sites can outlast it.
    std::vector<profile::ProcessId> spent_processes;
    std::vector<profile::ThreadId> spent_threads;
    std::vector<profile::SiteId> spent_sites;
};

// Names for frames of earlier batches. They are apart so that slow symbols never hold data back.
struct Names {
    struct NamedFrame {
        profile::FrameId frame{};
        uint32_t line_count = 0;  // Frames take their lines in turn from `lines`.
    };

    Updates<profile::ModuleId, profile::Module> modules;  // With their symbol levels.
    std::vector<std::string> files;                       // The first ever takes id 1.
    std::vector<profile::Function> functions;
    std::vector<NamedFrame> frames;  // In any order.
    std::vector<profile::SourceLine> lines;
    std::vector<profile::CodeBlock> code_blocks;
    std::vector<profile::SourceText> source_texts;
    std::vector<profile::CodeSpan> code_spans;  // For the code of `code_runs`.
    std::vector<profile::SourceLine> span_lines;
};

}  // namespace sonde::store
