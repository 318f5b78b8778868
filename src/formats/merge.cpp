#include "formats/merge.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/error.h"

namespace sonde::formats {
namespace {

using namespace profile;

// Adds the rows whose keys `sum` lacks, and returns every row's id in `sum`.
template <class Id, class Row, class Key>
base::Table<Id, Id> unite(base::Table<Id, Row>& sum, const base::Table<Id, Row>& rows, Key key) {
    std::map<decltype(key(rows.front())), Id> known;
    for (const Id id : sum.ids()) known.emplace(key(sum[id]), id);
    base::Table<Id, Id> ids;
    for (const Row& row : rows) {
        const auto found = known.find(key(row));
        ids.add(found != known.end() ? found->second : sum.add(row));
    }
    return ids;
}

template <class Rows>
void append(Rows& sum, Rows& rows) {
    sum.insert(sum.end(), std::make_move_iterator(rows.begin()),
               std::make_move_iterator(rows.end()));
}

template <class Id>
void shift(Id& id, size_t by) {
    id = static_cast<Id>(base::index(id) + by);
}

// Without a build id, two modules of one path may have different code. Call this before `unite`.
void drop_doubtful_listings(Profile& profile, const Profile& other) {
    const auto is_doubtful = [&](const auto& row) {
        const Module& module = profile.modules[row.module];
        return module.build_id.empty() &&
               std::ranges::any_of(other.modules, [&](const Module& each) {
                   return each.build_id.empty() && each.path == module.path;
               });
    };
    std::erase_if(profile.code_blocks, is_doubtful);
    std::erase_if(profile.source_texts, is_doubtful);
}

// Frames and stacks are appended as they are: views merge them by function.
void merge_code(Profile& sum, Profile& other) {
    drop_doubtful_listings(sum, other);
    drop_doubtful_listings(other, sum);
    const auto modules = unite(sum.modules, other.modules, [](const Module& module) {
        return std::pair(module.kind, module.build_id.empty() ? module.path : module.build_id);
    });
    for (const ModuleId id : other.modules.ids()) {
        Module& module = sum.modules[modules[id]];
        if (other.modules[id].symbols < module.symbols) module = other.modules[id];
    }
    const auto files = unite(sum.files, other.files, [](const std::string& path) { return path; });
    for (Function& function : other.functions) {
        function.module = modules[function.module];
        function.file = files[function.file];
    }
    const auto functions = unite(sum.functions, other.functions, [](const Function& function) {
        return std::tuple(function.module, function.file, function.line, function.symbol);
    });
    const auto renumber = [&](SourceLine& line) {
        line.function = functions[line.function];
        line.file = files[line.file];
    };
    for (SourceLine& line : other.lines) renumber(line);
    for (SourceLine& line : other.span_lines) renumber(line);
    for (CodeSpan& span : other.code_spans) span.module = modules[span.module];
    for (CodeRun& run : other.code_runs) run.module = modules[run.module];
    for (CodeBlock& block : other.code_blocks) {
        block.module = modules[block.module];
        for (CodeBlock::Position& position : block.positions) renumber(position.line);
    }
    for (SourceText& text : other.source_texts) {
        text.module = modules[text.module];
        text.file = files[text.file];
    }
    append(sum.code_blocks, other.code_blocks);
    append(sum.source_texts, other.source_texts);
    for (Frame& frame : other.frames) {
        frame.module = modules[frame.module];
        frame.first_line += static_cast<uint32_t>(sum.lines.size());
    }
    append(sum.lines, other.lines);
    append(sum.frames, other.frames);
}

// Gives a metric more decimal places.
void rescale(Profile& profile, MetricId id, uint32_t decimals) {
    Metric& metric = profile.metrics[id];
    const auto scale = [&](int64_t& value) {
        if (__builtin_mul_overflow(value, 10, &value)) {
            base::fail("the files cannot be summed: '{}' has too many digits", metric.name);
        }
    };
    for (; metric.decimals < decimals; ++metric.decimals) {
        scale(metric.unattributed);
        for (Sample& sample : profile.samples) {
            if (sample.metric == id) scale(sample.value);
        }
        for (Arc& arc : profile.arcs) {
            if (arc.metric == id) scale(arc.value);
        }
    }
}

base::Table<MetricId, MetricId> merge_metrics(Profile& sum, Profile& other) {
    const size_t known = sum.metrics.size();
    auto ids = unite(sum.metrics, other.metrics, [](const Metric& metric) { return metric.name; });
    for (const MetricId id : other.metrics.ids()) {
        const Metric& added = other.metrics[id];
        Metric& metric = sum.metrics[ids[id]];
        if (metric.unit != added.unit) {
            base::fail("the files cannot be summed: they measure '{}' in different units",
                       metric.name);
        }
        rescale(sum, ids[id], added.decimals);
        rescale(other, id, metric.decimals);
        metric.is_sampled &= added.is_sampled;
        if (base::index(ids[id]) < known) metric.unattributed += added.unattributed;
    }
    return ids;
}

void merge_import(Import& sum, Import& other) {
    if (sum.has_only_snapshots != other.has_only_snapshots ||
        (sum.has_only_snapshots && sum.clock != other.clock)) {
        base::fail(
            "the files cannot be summed: a Massif file adds up only with others of its time unit");
    }
    if (sum.callers == Callers::arcs && other.callers == Callers::arcs &&
        sum.format != other.format && sum.shares_by_calls != other.shares_by_calls) {
        base::fail("the files cannot be summed: gprof's files add up only with each other");
    }
    if (sum.format.empty()) sum.format = other.format;
    if (sum.clock != other.clock) sum.clock = Clock::none;
    if (sum.callers != other.callers) sum.callers = Callers::estimated;
    sum.shares_by_calls |= other.shares_by_calls;
    append(sum.suppressions, other.suppressions);
}

// The default metric would show only some of the files, and look like all of them.
void warn_of_unlike_metrics(Profile& sum, const Profile& other) {
    const auto default_metric = [](const Profile& profile) {
        if (!profile.metrics.empty()) return profile.metrics.front().name;
        return std::string(profile.heap_steps.empty() ? "" : "peak");
    };
    const std::string first = default_metric(sum);
    const std::string second = default_metric(other);
    if (first == second || first.empty() || second.empty()) return;
    const Warning warning{
        "unlike-metrics",
        fmt::format("the files measure different things, '{}' and '{}'. Each metric holds only "
                    "the files that have it.",
                    first, second),
        "Choose one with --metric."};
    if (std::ranges::count(sum.warnings, warning) == 0) sum.warnings.push_back(warning);
}

void merge_run(Profile& sum, const Profile& other) {
    Run& run = sum.run;
    run.duration += other.run.duration;
    run.paused += other.run.paused;
    run.profiler_cpu += other.run.profiler_cpu;
    run.tracks_heap |= other.run.tracks_heap;
    run.tracks_pages |= other.run.tracks_pages;
    run.heap_sample = std::max(run.heap_sample, other.run.heap_sample);
    run.is_attached |= other.run.is_attached;
    run.checks_definedness &= other.run.checks_definedness;
    run.tracks_origins &= other.run.tracks_origins;
    run.tracks_descriptors |= other.run.tracks_descriptors;
    if (run.caches.empty()) run.caches = other.run.caches;
    if (run.sampler.empty()) {
        run.sampler = other.run.sampler;
        run.frequency = other.run.frequency;
    }
    if (run.status != other.run.status) run.status.reset();
    sum.complete &= other.complete;
    for (const Warning& warning : other.warnings) {
        if (std::ranges::find(sum.warnings, warning) == sum.warnings.end()) {
            sum.warnings.push_back(warning);
        }
    }
}

// Call this before `sum` gets the other's processes and sites.
void merge_memory(Profile& sum, Profile& other, Time start) {
    const size_t processes = sum.processes.size();
    const size_t sites = sum.heap_sites.size();
    const auto roots = unite(sum.roots, other.roots, [](const Root& root) {
        return std::tuple(root.kind, root.name, root.module);
    });
    const auto move_on = [&](auto& rows) {
        for (auto& row : rows) {
            row.time += start;
            shift(row.process, processes);
        }
    };
    move_on(other.usage);
    move_on(other.memory_splits);
    move_on(other.heap_steps);
    move_on(other.leak_scans);
    move_on(other.check_totals);
    move_on(other.unclosed_descriptors);
    for (HeapRow& row : other.heap_rows) shift(row.site, sites);
    for (LifetimeRow& row : other.lifetime_rows) shift(row.site, sites);
    for (LeakRow& row : other.leak_rows) {
        shift(row.site, sites);
        if (row.holder) shift(*row.holder, sites);
        if (row.root) row.root = roots[*row.root];
    }
    append(sum.usage, other.usage);
    append(sum.memory_splits, other.memory_splits);
    append(sum.heap_steps, other.heap_steps);
    append(sum.heap_rows, other.heap_rows);
    append(sum.lifetime_rows, other.lifetime_rows);
    append(sum.leak_scans, other.leak_scans);
    append(sum.leak_rows, other.leak_rows);
    append(sum.check_totals, other.check_totals);
    append(sum.unclosed_descriptors, other.unclosed_descriptors);
}

// Call this before `sum` gets the other's threads, and with the number of frames that it had.
void merge_counts(Profile& sum, Profile& other, Time start, size_t frames,
                  const base::Table<MetricId, MetricId>& metrics) {
    const auto move_on = [&](auto& rows, auto& added) {
        for (auto& row : added) {
            row.time += start;
            shift(row.thread, sum.threads.size());
            if constexpr (requires { row.run; }) shift(row.run, sum.code_runs.size());
            if constexpr (requires { row.site; }) shift(row.site, frames);
            if constexpr (requires { row.callee; }) shift(row.callee, frames);
            if constexpr (requires { row.metric; }) row.metric = metrics[row.metric];
        }
        append(rows, added);
    };
    move_on(sum.executions, other.executions);
    move_on(sum.instruction_events, other.instruction_events);
    move_on(sum.leftover_arcs, other.leftover_arcs);
    move_on(sum.call_times, other.call_times);
    for (FrameId& frame : other.instruction_frames) shift(frame, frames);
    for (Zeroing& row : other.zeroings) {
        shift(row.process, sum.processes.size());
        row.from += start;
        row.to += start;
    }
    append(sum.instruction_frames, other.instruction_frames);
    append(sum.zeroings, other.zeroings);
    append(sum.instructions, other.instructions);
    append(sum.code_runs, other.code_runs);
    append(sum.code_spans, other.code_spans);
    append(sum.span_lines, other.span_lines);
}

}  // namespace

void merge(Profile& sum, Profile other) {
    const Time start = sum.run.duration;
    const size_t frames = sum.frames.size();
    const size_t processes = sum.processes.size();
    const size_t threads = sum.threads.size();
    const auto shift_stack = [stacks = sum.stacks.size() - 1](StackId& id) {
        if (id != StackId::empty) shift(id, stacks);
    };
    if (sum.run.is_counted != other.run.is_counted) {
        base::fail(
            "the files cannot be summed: those of `sonde count` add up only with each other");
    }
    if (sum.run.is_counted && !sum.run.caches.empty() && !other.run.caches.empty() &&
        sum.run.caches != other.run.caches) {
        base::fail("the files cannot be summed: they simulate different caches");
    }
    if (sum.run.is_checked != other.run.is_checked) {
        base::fail(
            "the files cannot be summed: those of `sonde check` add up only with each other");
    }
    merge_import(sum.import, other.import);
    warn_of_unlike_metrics(sum, other);
    const auto metrics = merge_metrics(sum, other);
    merge_run(sum, other);
    merge_code(sum, other);
    for (UnclosedDescriptor& row : other.unclosed_descriptors) shift_stack(row.stack);
    merge_memory(sum, other, start);
    merge_counts(sum, other, start, frames, metrics);

    other.stacks.erase(other.stacks.begin());
    for (Stack& stack : other.stacks) {
        shift_stack(stack.caller);
        shift(stack.frame, frames);
    }
    for (Process& process : other.processes) {
        if (process.parent) shift(*process.parent, processes);
        process.start += start;
        process.end += start;
    }
    for (Thread& thread : other.threads) shift(thread.process, processes);
    for (Mark& mark : other.marks) {
        mark.time += start;
        shift(mark.thread, threads);
    }
    for (Sample& sample : other.samples) {
        sample.time += start;
        sample.metric = metrics[sample.metric];
        shift(sample.thread, threads);
        shift_stack(sample.stack);
    }
    for (Arc& arc : other.arcs) {
        arc.metric = metrics[arc.metric];
        shift(arc.caller, frames);
        shift(arc.callee, frames);
    }
    for (Error& error : other.errors) {
        error.time += start;
        shift(error.thread, threads);
        shift_stack(error.stack);
        for (Error::Related& related : error.related) shift_stack(related.stack);
    }
    for (HeapSite& site : other.heap_sites) {
        shift(site.thread, threads);
        shift_stack(site.stack);
    }

    append(sum.stacks, other.stacks);
    append(sum.processes, other.processes);
    append(sum.threads, other.threads);
    append(sum.marks, other.marks);
    append(sum.samples, other.samples);
    append(sum.arcs, other.arcs);
    append(sum.errors, other.errors);
    append(sum.heap_sites, other.heap_sites);
}

}  // namespace sonde::formats
