// The tables of a recording and their columns, for writer and reader alike. To store a new field,
// add a line with an unused number. Never renumber or recode a column: docs/format.md lists them.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <string>
#include <tuple>
#include <utility>

#include "store/batch.h"

namespace sonde::store {

// Fields of a chunk's message. Each holds a slice of one table, and may repeat.
enum class TableNumber : uint32_t {
    run = 1,
    warnings = 2,
    modules = 3,
    frames = 4,
    stacks = 5,
    processes = 6,
    threads = 7,
    usage = 8,
    marks = 9,
    metrics = 10,
    samples = 11,
    arcs = 12,
    errors = 13,
    heap_sites = 14,
    heap_steps = 15,
    heap_rows = 16,
    lifetime_rows = 17,
    module_updates = 18,
    files = 19,
    functions = 20,
    named_frames = 21,
    lines = 22,
    memory_splits = 23,
    roots = 24,
    leak_scans = 25,
    leak_rows = 26,
    code_blocks = 27,
    source_texts = 28,
    progress = 29,
    instructions = 30,
    code_runs = 31,
    executions = 32,
    instruction_events = 33,
    leftover_arcs = 34,
    call_times = 35,
    zeroings = 36,
    code_spans = 37,
    span_lines = 38,
    error_counts = 39,
    check_totals = 40,
    unclosed_descriptors = 41,
};

// Calls `visit(number, rows)` for the tables that only grow. `tables` is a Batch or a Profile.
void for_each_growing_table(auto& tables, auto&& visit) {
    visit(TableNumber::modules, tables.modules);
    visit(TableNumber::frames, tables.frames);
    visit(TableNumber::stacks, tables.stacks);
    visit(TableNumber::usage, tables.usage);
    visit(TableNumber::marks, tables.marks);
    visit(TableNumber::metrics, tables.metrics);
    visit(TableNumber::samples, tables.samples);
    visit(TableNumber::arcs, tables.arcs);
    visit(TableNumber::errors, tables.errors);
    visit(TableNumber::heap_sites, tables.heap_sites);
    visit(TableNumber::heap_steps, tables.heap_steps);
    visit(TableNumber::heap_rows, tables.heap_rows);
    visit(TableNumber::lifetime_rows, tables.lifetime_rows);
    visit(TableNumber::memory_splits, tables.memory_splits);
    visit(TableNumber::roots, tables.roots);
    visit(TableNumber::leak_scans, tables.leak_scans);
    visit(TableNumber::leak_rows, tables.leak_rows);
    visit(TableNumber::instructions, tables.instructions);
    visit(TableNumber::code_runs, tables.code_runs);
    visit(TableNumber::executions, tables.executions);
    visit(TableNumber::instruction_events, tables.instruction_events);
    visit(TableNumber::leftover_arcs, tables.leftover_arcs);
    visit(TableNumber::call_times, tables.call_times);
    visit(TableNumber::zeroings, tables.zeroings);
    visit(TableNumber::check_totals, tables.check_totals);
    visit(TableNumber::unclosed_descriptors, tables.unclosed_descriptors);
}

// The same for Names or a Profile.
void for_each_name_table(auto& tables, auto&& visit) {
    visit(TableNumber::files, tables.files);
    visit(TableNumber::functions, tables.functions);
    visit(TableNumber::lines, tables.lines);
    visit(TableNumber::code_blocks, tables.code_blocks);
    visit(TableNumber::source_texts, tables.source_texts);
    visit(TableNumber::code_spans, tables.code_spans);
    visit(TableNumber::span_lines, tables.span_lines);
}

// A slice's fields before its columns.
inline constexpr uint32_t row_count_field = 1;
inline constexpr uint32_t position_field = 2;  // How many rows of the table came before it.

// How a column's values are coded.
inline constexpr struct Plain {
} plain;
inline constexpr struct Delta {  // The change from the row before.
} delta;
inline constexpr struct Back {  // The distance back from the row's own position.
} back;

template <class Value, class Type>
concept MaybeConst = std::same_as<const Value, const Type>;

// A struct within a column is its members, one after another. No member can be added to these.
auto parts_of(MaybeConst<profile::ExitStatus> auto& status) {
    return std::tie(status.code, status.signal);
}
auto parts_of(MaybeConst<profile::Error::Related> auto& related) {
    return std::tie(related.text, related.stack);
}
auto parts_of(MaybeConst<profile::SuppressionUse> auto& use) {
    return std::tie(use.name, use.file, use.line, use.count, use.bytes, use.blocks);
}
auto parts_of(MaybeConst<profile::CodeBlock::Position> auto& position) {
    return std::tie(position.line.function, position.line.file, position.line.line,
                    position.caller);
}
auto parts_of(MaybeConst<profile::CodeBlock::Span> auto& span) {
    return std::tie(span.size, span.position);
}
auto parts_of(MaybeConst<profile::CodeBlock::Label> auto& label) {
    return std::tie(label.instruction, label.symbol, label.distance);
}
auto parts_of(MaybeConst<profile::SourceText::Excerpt> auto& excerpt) {
    return std::tie(excerpt.first_line, excerpt.text);
}

// `Columns<Row>::each(column)` calls `column(number, member, coding)` for each stored field.
template <class Row>
struct Columns;

template <>
struct Columns<profile::Run> {
    static void each(auto&& column) {
        using Row = profile::Run;
        column(4, &Row::command, plain);
        column(5, &Row::directory, plain);
        column(6, &Row::host, plain);
        column(7, &Row::cpu_model, plain);
        column(8, &Row::sonde_version, plain);
        column(9, &Row::start_unix_ns, plain);
        column(10, &Row::sampler, plain);
        column(11, &Row::frequency, plain);
        column(12, &Row::tracks_heap, plain);
        column(13, &Row::duration, plain);
        column(14, &Row::profiler_cpu, plain);
        column(15, &Row::status, plain);
        column(16, &Row::tracks_pages, plain);
        column(17, &Row::heap_sample, plain);
        column(18, &Row::is_attached, plain);
        column(19, &Row::id, plain);
        column(20, &Row::part, plain);
        column(21, &Row::begin, plain);
        column(22, &Row::paused, plain);
        column(23, &Row::is_counted, plain);
        column(24, &Row::only, plain);
        column(25, &Row::caches, plain);
        column(26, &Row::is_checked, plain);
        column(27, &Row::checks_definedness, plain);
        column(28, &Row::tracks_origins, plain);
        column(29, &Row::tracks_descriptors, plain);
    }
};

// What changes of a run while it is recorded. A long command would otherwise fill the file.
struct Progress {
    profile::Time duration = 0;
    profile::Time paused = 0;
    int64_t profiler_cpu = 0;

    void apply_to(profile::Run& run) const {
        run.duration = duration;
        run.paused = paused;
        run.profiler_cpu = profiler_cpu;
    }
};

template <>
struct Columns<Progress> {
    static void each(auto&& column) {
        column(4, &Progress::duration, plain);
        column(5, &Progress::paused, plain);
        column(6, &Progress::profiler_cpu, plain);
    }
};

template <>
struct Columns<profile::Warning> {
    static void each(auto&& column) {
        using Row = profile::Warning;
        column(4, &Row::id, plain);
        column(5, &Row::text, plain);
        column(6, &Row::remedy, plain);
    }
};

template <>
struct Columns<profile::Module> {
    static void each(auto&& column) {
        using Row = profile::Module;
        column(4, &Row::path, plain);
        column(5, &Row::build_id, plain);
        column(6, &Row::kind, plain);
        column(7, &Row::symbols, plain);
        column(8, &Row::problem, plain);
    }
};

template <>
struct Columns<profile::Frame> {
    static void each(auto&& column) {
        using Row = profile::Frame;
        column(4, &Row::module, plain);
        column(5, &Row::offset, delta);
    }
};

template <>
struct Columns<profile::Stack> {
    static void each(auto&& column) {
        using Row = profile::Stack;
        column(4, &Row::caller, back);
        column(5, &Row::frame, delta);
    }
};

template <>
struct Columns<profile::Process> {
    static void each(auto&& column) {
        using Row = profile::Process;
        column(4, &Row::pid, delta);
        column(5, &Row::parent, plain);
        column(6, &Row::name, plain);
        column(7, &Row::command, plain);
        column(8, &Row::start, delta);
        column(9, &Row::end, delta);
        column(10, &Row::ending, plain);
        column(11, &Row::heap_seen, plain);
        column(12, &Row::unknown_frees, plain);
        column(13, &Row::why_not_scanned, plain);
    }
};

template <>
struct Columns<profile::Thread> {
    static void each(auto&& column) {
        using Row = profile::Thread;
        column(4, &Row::process, delta);
        column(5, &Row::tid, delta);
        column(6, &Row::name, plain);
    }
};

template <>
struct Columns<profile::Usage> {
    static void each(auto&& column) {
        using Row = profile::Usage;
        column(4, &Row::time, delta);
        column(5, &Row::process, plain);
        column(6, &Row::resident_anonymous, delta);
        column(7, &Row::resident_files, delta);
        column(8, &Row::resident_highest, delta);
        column(9, &Row::user_time, delta);
        column(10, &Row::system_time, delta);
        column(11, &Row::minor_faults, delta);
        column(12, &Row::major_faults, delta);
        column(13, &Row::voluntary_switches, delta);
        column(14, &Row::involuntary_switches, delta);
        column(15, &Row::bytes_read, delta);
        column(16, &Row::bytes_written, delta);
        column(17, &Row::read_calls, delta);
        column(18, &Row::write_calls, delta);
    }
};

template <>
struct Columns<profile::Mark> {
    static void each(auto&& column) {
        using Row = profile::Mark;
        column(4, &Row::time, delta);
        column(5, &Row::thread, plain);
        column(6, &Row::name, plain);
    }
};

template <>
struct Columns<profile::Metric> {
    static void each(auto&& column) {
        using Row = profile::Metric;
        column(4, &Row::name, plain);
        column(5, &Row::unit, plain);
        column(6, &Row::decimals, plain);
        column(7, &Row::unattributed, plain);
    }
};

template <>
struct Columns<profile::Sample> {
    static void each(auto&& column) {
        using Row = profile::Sample;
        column(4, &Row::time, delta);
        column(5, &Row::thread, plain);
        column(6, &Row::stack, delta);
        column(7, &Row::metric, plain);
        column(8, &Row::count, plain);
        column(9, &Row::value, plain);
    }
};

template <>
struct Columns<profile::Arc> {
    static void each(auto&& column) {
        using Row = profile::Arc;
        column(4, &Row::caller, delta);
        column(5, &Row::callee, delta);
        column(6, &Row::metric, plain);
        column(7, &Row::calls, plain);
        column(8, &Row::value, plain);
    }
};

template <>
struct Columns<profile::Error> {
    static void each(auto&& column) {
        using Row = profile::Error;
        column(4, &Row::time, delta);
        column(5, &Row::thread, plain);
        column(6, &Row::stack, plain);
        column(7, &Row::kind, plain);
        column(8, &Row::text, plain);
        column(9, &Row::address, plain);
        column(10, &Row::size, plain);
        column(11, &Row::count, plain);
        column(12, &Row::related, plain);
        column(13, &Row::number, delta);
    }
};

template <>
struct Columns<ErrorCount> {
    static void each(auto&& column) {
        using Row = ErrorCount;
        column(4, &Row::number, plain);
        column(5, &Row::count, plain);
    }
};

template <>
struct Columns<profile::CheckTotals> {
    static void each(auto&& column) {
        using Row = profile::CheckTotals;
        column(4, &Row::time, delta);
        column(5, &Row::process, plain);
        column(6, &Row::allocations, plain);
        column(7, &Row::frees, plain);
        column(8, &Row::allocated_bytes, plain);
        column(9, &Row::live_bytes, plain);
        column(10, &Row::live_blocks, plain);
        column(11, &Row::suppressed_bytes, plain);
        column(12, &Row::suppressed_blocks, plain);
        column(13, &Row::suppressed_errors, plain);
        column(14, &Row::suppressed_contexts, plain);
        column(15, &Row::unlisted_errors, plain);
        column(16, &Row::suppressions, plain);
    }
};

template <>
struct Columns<profile::UnclosedDescriptor> {
    static void each(auto&& column) {
        using Row = profile::UnclosedDescriptor;
        column(4, &Row::time, delta);
        column(5, &Row::process, plain);
        column(6, &Row::stack, plain);
        column(7, &Row::number, plain);
        column(8, &Row::name, plain);
    }
};

template <>
struct Columns<profile::HeapSite> {
    static void each(auto&& column) {
        using Row = profile::HeapSite;
        column(4, &Row::thread, plain);
        column(5, &Row::stack, delta);
        column(6, &Row::size_class, plain);
        column(7, &Row::pool, plain);
    }
};

template <>
struct Columns<profile::HeapStep> {
    static void each(auto&& column) {
        using Row = profile::HeapStep;
        column(4, &Row::time, delta);
        column(5, &Row::process, plain);
        column(6, &Row::row_count, plain);
        column(7, &Row::lifetime_count, plain);
        column(8, &Row::pool, plain);
        column(9, &Row::is_opening, plain);
    }
};

template <>
struct Columns<profile::HeapRow> {
    static void each(auto&& column) {
        using Row = profile::HeapRow;
        column(4, &Row::site, delta);
        column(5, &Row::allocations, plain);
        column(6, &Row::frees, plain);
        column(7, &Row::temporaries, plain);
        column(8, &Row::allocated, plain);
        column(9, &Row::freed, plain);
        column(10, &Row::extra_allocated, plain);
        column(11, &Row::extra_freed, plain);
    }
};

template <>
struct Columns<profile::LifetimeRow> {
    static void each(auto&& column) {
        using Row = profile::LifetimeRow;
        column(4, &Row::site, delta);
        column(5, &Row::blocks, plain);
        column(6, &Row::lifetime_class, plain);
    }
};

template <>
struct Columns<profile::MemorySplit> {
    static void each(auto&& column) {
        using Row = profile::MemorySplit;
        column(4, &Row::time, delta);
        column(5, &Row::process, plain);
        column(6, &Row::allocator, delta);
        column(7, &Row::mappings, delta);
        column(8, &Row::static_data, delta);
        column(9, &Row::stacks, delta);
        column(10, &Row::files, delta);
        column(11, &Row::profiler, delta);
        column(12, &Row::requested, delta);
    }
};

template <>
struct Columns<profile::Root> {
    static void each(auto&& column) {
        using Row = profile::Root;
        column(4, &Row::kind, plain);
        column(5, &Row::name, plain);
        column(6, &Row::module, plain);
    }
};

template <>
struct Columns<profile::LeakScan> {
    static void each(auto&& column) {
        using Row = profile::LeakScan;
        column(4, &Row::time, delta);
        column(5, &Row::process, plain);
        column(6, &Row::cause, plain);
        column(7, &Row::row_count, plain);
        column(8, &Row::duration, plain);
    }
};

template <>
struct Columns<profile::LeakRow> {
    static void each(auto&& column) {
        using Row = profile::LeakRow;
        column(4, &Row::site, delta);
        column(5, &Row::kind, plain);
        column(6, &Row::blocks, plain);
        column(7, &Row::bytes, plain);
        column(8, &Row::root, plain);
        column(9, &Row::holder, plain);
    }
};

template <>
struct Columns<profile::Function> {
    static void each(auto&& column) {
        using Row = profile::Function;
        column(4, &Row::symbol, plain);
        column(5, &Row::module, plain);
        column(6, &Row::file, plain);
        column(7, &Row::line, plain);
        column(8, &Row::is_named, plain);
        column(9, &Row::is_unoptimised, plain);
    }
};

template <>
struct Columns<Names::NamedFrame> {
    static void each(auto&& column) {
        using Row = Names::NamedFrame;
        column(4, &Row::frame, delta);
        column(5, &Row::line_count, plain);
    }
};

template <>
struct Columns<profile::SourceLine> {
    static void each(auto&& column) {
        using Row = profile::SourceLine;
        column(4, &Row::function, delta);
        column(5, &Row::file, plain);
        column(6, &Row::line, plain);
    }
};

template <>
struct Columns<profile::CodeBlock> {
    static void each(auto&& column) {
        using Row = profile::CodeBlock;
        column(4, &Row::module, plain);
        column(5, &Row::offset, delta);
        column(6, &Row::address, delta);
        column(7, &Row::stretch_address, delta);
        column(8, &Row::stretch_size, plain);
        column(9, &Row::bytes, plain);
        column(10, &Row::positions, plain);
        column(11, &Row::spans, plain);
        column(12, &Row::labels, plain);
    }
};

template <>
struct Columns<profile::SourceText> {
    static void each(auto&& column) {
        using Row = profile::SourceText;
        column(4, &Row::module, plain);
        column(5, &Row::file, plain);
        column(6, &Row::check, plain);
        column(7, &Row::checksum, plain);
        column(8, &Row::is_compilers_checksum, plain);
        column(9, &Row::built_unix_ns, delta);
        column(10, &Row::excerpts, plain);
    }
};

template <>
struct Columns<profile::CountedInstruction> {
    static void each(auto&& column) {
        using Row = profile::CountedInstruction;
        column(4, &Row::size, plain);
        column(5, &Row::instructions, plain);
        column(6, &Row::reads, plain);
        column(7, &Row::writes, plain);
        column(8, &Row::conditional_branches, plain);
        column(9, &Row::indirect_branches, plain);
    }
};

template <>
struct Columns<profile::CodeRun> {
    static void each(auto&& column) {
        using Row = profile::CodeRun;
        column(4, &Row::module, plain);
        column(5, &Row::offset, delta);
        column(6, &Row::instruction_count, plain);
        column(7, &Row::jump, plain);
        column(8, &Row::jump_distance, plain);
    }
};

template <>
struct Columns<profile::Execution> {
    static void each(auto&& column) {
        using Row = profile::Execution;
        column(4, &Row::time, delta);
        column(5, &Row::thread, plain);
        column(6, &Row::run, delta);
        column(7, &Row::count, plain);
        column(8, &Row::jumps, plain);
    }
};

template <>
struct Columns<profile::InstructionEvent> {
    static void each(auto&& column) {
        using Row = profile::InstructionEvent;
        column(4, &Row::time, delta);
        column(5, &Row::thread, plain);
        column(6, &Row::run, delta);
        column(7, &Row::instruction, plain);
        column(8, &Row::metric, plain);
        column(9, &Row::value, plain);
    }
};

template <>
struct Columns<profile::LeftoverArc> {
    static void each(auto&& column) {
        using Row = profile::LeftoverArc;
        column(4, &Row::time, delta);
        column(5, &Row::thread, plain);
        column(6, &Row::site, delta);
        column(7, &Row::callee, delta);
        column(8, &Row::metric, plain);
        column(9, &Row::self, plain);
        column(10, &Row::total, plain);
    }
};

template <>
struct Columns<profile::CallTimes> {
    static void each(auto&& column) {
        using Row = profile::CallTimes;
        column(4, &Row::time, delta);
        column(5, &Row::thread, plain);
        column(6, &Row::callee, delta);
        column(7, &Row::returns, plain);
        column(8, &Row::sum, plain);
        column(9, &Row::shortest, plain);
        column(10, &Row::longest, plain);
    }
};

template <>
struct Columns<profile::Zeroing> {
    static void each(auto&& column) {
        using Row = profile::Zeroing;
        column(4, &Row::process, plain);
        column(5, &Row::from, plain);
        column(6, &Row::to, plain);
    }
};

template <>
struct Columns<profile::CodeSpan> {
    static void each(auto&& column) {
        using Row = profile::CodeSpan;
        column(4, &Row::module, plain);
        column(5, &Row::offset, delta);
        column(6, &Row::size, plain);
        column(7, &Row::line_count, plain);
    }
};

template <>
struct Columns<std::string> {
    static void each(auto&& column) { column(4, std::identity(), plain); }
};

// An update is an id, then the columns of its row.
template <class Id, class Row>
struct Columns<std::pair<Id, Row>> {
    static void each(auto&& column) {
        column(3, &std::pair<Id, Row>::first, delta);
        Columns<Row>::each([&](uint32_t number, auto member, auto coding) {
            const auto of_update = [member](auto& update) -> auto& {
                return update.second.*member;
            };
            column(number, of_update, coding);
        });
    }
};

}  // namespace sonde::store
