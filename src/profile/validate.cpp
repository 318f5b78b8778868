#include "profile/validate.h"

#include <fmt/core.h>

#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

namespace sonde::profile {
namespace {

// Each `invalid_field` gives the name of a row's first invalid field, or null.
class Rules {
public:
    explicit Rules(const Profile& profile) : profile_(profile) {}

    static const char* invalid_field(const Module& row, size_t /*id*/) {
        if (row.kind > ModuleKind::label) return "kind";
        return row.symbols > SymbolLevel::lines ? "symbol level" : nullptr;
    }
    const char* invalid_field(const Function& row, size_t /*id*/) const {
        return first_missing(row.module, row.file);
    }
    const char* invalid_field(const SourceLine& row, size_t /*id*/) const {
        return first_missing(row.function, row.file);
    }
    const char* invalid_field(const Frame& row, size_t /*id*/) const {
        if (size_t{row.first_line} + row.line_count > profile_.lines.size()) return "line range";
        return missing(row.module);
    }
    const char* invalid_field(const Stack& row, size_t id) const {
        return base::index(row.caller) >= id ? "caller" : missing(row.frame);
    }
    const char* invalid_field(const CodeBlock& row, size_t /*id*/) const {
        for (size_t at = 0; at < row.positions.size(); ++at) {
            const CodeBlock::Position& position = row.positions[at];
            if (position.caller > at || invalid_field(position.line, 0)) return "position";
        }
        size_t size = 0;
        for (const CodeBlock::Span& span : row.spans) {
            if (span.position >= row.positions.size()) return "span";
            size += span.size;
        }
        return size != row.bytes.size() || size == 0 ? "size" : missing(row.module);
    }
    const char* invalid_field(const SourceText& row, size_t /*id*/) const {
        return row.check > SourceCheck::unknown ? "check" : first_missing(row.module, row.file);
    }
    static const char* invalid_field(const Process& row, size_t id) {
        if (row.parent && base::index(*row.parent) >= id) return "parent";
        return row.ending > Ending::exec ? "ending" : nullptr;
    }
    const char* invalid_field(const Thread& row, size_t /*id*/) const {
        return missing(row.process);
    }
    const char* invalid_field(const Usage& row, size_t /*id*/) const {
        return missing(row.process);
    }
    const char* invalid_field(const Mark& row, size_t /*id*/) const { return missing(row.thread); }
    static const char* invalid_field(const Metric& row, size_t /*id*/) {
        return row.decimals > std::numeric_limits<int64_t>::digits10 ? "scale" : nullptr;
    }
    const char* invalid_field(const Sample& row, size_t /*id*/) const {
        return first_missing(row.thread, row.stack, row.metric);
    }
    const char* invalid_field(const Arc& row, size_t /*id*/) const {
        return first_missing(row.caller, row.callee, row.metric);
    }
    const char* invalid_field(const Error& row, size_t /*id*/) const {
        for (const Error::Related& related : row.related) {
            if (!profile_.stacks.has(related.stack)) return "related stack";
        }
        return first_missing(row.thread, row.stack);
    }
    const char* invalid_field(const CheckTotals& row, size_t /*id*/) const {
        return missing(row.process);
    }
    const char* invalid_field(const UnclosedDescriptor& row, size_t /*id*/) const {
        return first_missing(row.process, row.stack);
    }
    const char* invalid_field(const HeapSite& row, size_t /*id*/) const {
        if (row.size_class < size_class(0) || row.size_class > size_class(UINT64_MAX)) {
            return "size class";
        }
        return row.pool > Pool::pages ? "pool" : first_missing(row.thread, row.stack);
    }
    const char* invalid_field(const HeapStep& row, size_t /*id*/) const {
        return row.pool > Pool::pages ? "pool" : missing(row.process);
    }
    const char* invalid_field(const MemorySplit& row, size_t /*id*/) const {
        return missing(row.process);
    }
    static const char* invalid_field(const Root& row, size_t /*id*/) {
        return row.kind > Root::Kind::older_heap ? "kind" : nullptr;
    }
    const char* invalid_field(const LeakScan& row, size_t /*id*/) const {
        return row.cause > LeakScan::Cause::request ? "cause" : missing(row.process);
    }
    const char* invalid_field(const LeakRow& row, size_t /*id*/) const {
        if (row.kind > LeakKind::reachable) return "kind";
        if (row.root && !profile_.roots.has(*row.root)) return "root";
        return first_missing(row.site, row.holder.value_or(row.site));
    }
    const char* invalid_field(const HeapRow& row, size_t /*id*/) const { return missing(row.site); }
    const char* invalid_field(const LifetimeRow& row, size_t /*id*/) const {
        return row.lifetime_class >= lifetime_classes ? "lifetime class" : missing(row.site);
    }
    static const char* invalid_field(const CountedInstruction& row, size_t /*id*/) {
        return row.size == 0 ? "size" : nullptr;
    }
    const char* invalid_field(const CodeRun& row, size_t /*id*/) const {
        if (row.instruction_count == 0) return "length";
        return row.jump > Jump::indirect ? "jump" : missing(row.module);
    }
    const char* invalid_field(const Execution& row, size_t /*id*/) const {
        return first_missing(row.thread, row.run);
    }
    const char* invalid_field(const InstructionEvent& row, size_t /*id*/) const {
        if (const char* field = first_missing(row.thread, row.run, row.metric)) return field;
        return row.instruction >= profile_.code_runs[row.run].instruction_count ? "instruction"
                                                                                : nullptr;
    }
    const char* invalid_field(const LeftoverArc& row, size_t /*id*/) const {
        return first_missing(row.thread, row.site, row.callee, row.metric);
    }
    const char* invalid_field(const CallTimes& row, size_t /*id*/) const {
        return first_missing(row.thread, row.callee);
    }
    const char* invalid_field(const Zeroing& row, size_t /*id*/) const {
        return missing(row.process);
    }
    const char* invalid_field(const CodeSpan& row, size_t /*id*/) const {
        return row.line_count == 0 ? "line count" : missing(row.module);
    }

private:
    template <class Id, class... Ids>
    const char* first_missing(Id id, Ids... others) const {
        const char* name = missing(id);
        ((name = name != nullptr ? name : missing(others)), ...);
        return name;
    }

    const char* missing(ModuleId id) const { return profile_.modules.has(id) ? nullptr : "module"; }
    const char* missing(FileId id) const { return profile_.files.has(id) ? nullptr : "file"; }
    const char* missing(FrameId id) const { return profile_.frames.has(id) ? nullptr : "frame"; }
    const char* missing(StackId id) const { return profile_.stacks.has(id) ? nullptr : "stack"; }
    const char* missing(ThreadId id) const { return profile_.threads.has(id) ? nullptr : "thread"; }
    const char* missing(MetricId id) const { return profile_.metrics.has(id) ? nullptr : "metric"; }
    const char* missing(SiteId id) const { return profile_.heap_sites.has(id) ? nullptr : "site"; }
    const char* missing(CodeRunId id) const { return profile_.code_runs.has(id) ? nullptr : "run"; }
    const char* missing(FunctionId id) const {
        return profile_.functions.has(id) ? nullptr : "function";
    }
    const char* missing(ProcessId id) const {
        return profile_.processes.has(id) ? nullptr : "process";
    }

    const Profile& profile_;
};

std::optional<std::string> find_unclaimed_rows(const Profile& profile, const CheckedRows& checked) {
    size_t rows = checked.heap_rows;
    size_t lifetimes = checked.lifetime_rows;
    for (const HeapStep& step : std::span(profile.heap_steps).subspan(checked.heap_steps)) {
        rows += step.row_count;
        lifetimes += step.lifetime_count;
    }
    if (rows != profile.heap_rows.size()) {
        return fmt::format("the heap's steps take {} rows of {}", rows, profile.heap_rows.size());
    }
    if (lifetimes != profile.lifetime_rows.size()) {
        return fmt::format("the heap's steps take {} lifetime rows of {}", lifetimes,
                           profile.lifetime_rows.size());
    }
    size_t leaks = checked.leak_rows;
    for (const LeakScan& scan : std::span(profile.leak_scans).subspan(checked.leak_scans)) {
        leaks += scan.row_count;
    }
    if (leaks != profile.leak_rows.size()) {
        return fmt::format("the leak scans take {} rows of {}", leaks, profile.leak_rows.size());
    }
    size_t instructions = checked.instructions;
    for (const CodeRun& run : std::span(profile.code_runs).subspan(checked.code_runs)) {
        instructions += run.instruction_count;
    }
    if (instructions != profile.instructions.size()) {
        return fmt::format("the runs take {} instructions of {}", instructions,
                           profile.instructions.size());
    }
    size_t lines = checked.span_lines;
    for (const CodeSpan& span : std::span(profile.code_spans).subspan(checked.code_spans)) {
        lines += span.line_count;
    }
    if (lines != profile.span_lines.size()) {
        return fmt::format("the spans take {} lines of {}", lines, profile.span_lines.size());
    }
    return std::nullopt;
}

}  // namespace

std::optional<std::string> find_fault(const Profile& profile) {
    CheckedRows none;
    return find_fault(profile, none);
}

std::optional<std::string> find_fault(const Profile& profile, CheckedRows& checked) {
    if (profile.files.empty()) return "the unknown file is missing";
    if (profile.stacks.empty() || profile.stacks.front().caller != StackId::empty) {
        return "the empty stack is missing";
    }
    std::optional<std::string> fault = find_unclaimed_rows(profile, checked);
    const Rules rules(profile);
    const auto check = [&]<class Row>(std::string_view noun, const std::vector<Row>& rows,
                                      size_t& sound) {
        if (fault) return;
        for (size_t id = sound; id < rows.size(); ++id) {
            if (const char* field = rules.invalid_field(rows[id], id)) {
                fault = fmt::format("{} {} has an invalid {}", noun, id, field);
                return;
            }
        }
        sound = rows.size();
    };
    check("module", profile.modules, checked.modules);
    check("function", profile.functions, checked.functions);
    check("source line", profile.lines, checked.lines);
    check("frame", profile.frames, checked.frames);
    check("stack", profile.stacks, checked.stacks);
    check("code block", profile.code_blocks, checked.code_blocks);
    check("source text", profile.source_texts, checked.source_texts);
    check("process", profile.processes, checked.processes);
    check("thread", profile.threads, checked.threads);
    check("usage row", profile.usage, checked.usage);
    check("mark", profile.marks, checked.marks);
    check("metric", profile.metrics, checked.metrics);
    check("sample", profile.samples, checked.samples);
    check("arc", profile.arcs, checked.arcs);
    check("error", profile.errors, checked.errors);
    check("row of totals", profile.check_totals, checked.check_totals);
    check("open descriptor", profile.unclosed_descriptors, checked.unclosed_descriptors);
    check("heap site", profile.heap_sites, checked.heap_sites);
    check("heap step", profile.heap_steps, checked.heap_steps);
    check("heap row", profile.heap_rows, checked.heap_rows);
    check("lifetime row", profile.lifetime_rows, checked.lifetime_rows);
    check("memory split", profile.memory_splits, checked.memory_splits);
    check("root", profile.roots, checked.roots);
    check("leak scan", profile.leak_scans, checked.leak_scans);
    check("leak row", profile.leak_rows, checked.leak_rows);
    check("instruction", profile.instructions, checked.instructions);
    check("code run", profile.code_runs, checked.code_runs);
    check("execution", profile.executions, checked.executions);
    check("instruction event", profile.instruction_events, checked.instruction_events);
    check("leftover arc", profile.leftover_arcs, checked.leftover_arcs);
    check("row of call times", profile.call_times, checked.call_times);
    check("zeroing", profile.zeroings, checked.zeroings);
    check("code span", profile.code_spans, checked.code_spans);
    check("span's line", profile.span_lines, checked.span_lines);
    return fault;
}

}  // namespace sonde::profile
