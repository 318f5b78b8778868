#include "formats/merge.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/error.h"
#include "formats/times.h"
#include "profile/renumber.h"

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

// The ids of the other profile's rows, once they follow the sum's.
struct NewIds {
    const CodeSum::Ids& code;
    size_t processes = 0;
    size_t threads = 0;
    size_t sites = 0;

    template <class Id>
    static Id shifted(Id id, size_t by) {
        return static_cast<Id>(base::index(id) + by);
    }
    StackId operator()(StackId id) const { return code.stacks[id]; }
    ProcessId operator()(ProcessId id) const { return shifted(id, processes); }
    ThreadId operator()(ThreadId id) const { return shifted(id, threads); }
    SiteId operator()(SiteId id) const { return shifted(id, sites); }
};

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
    for (std::string& pattern : other.suppressions) {
        if (std::ranges::count(sum.suppressions, pattern) == 0) {
            sum.suppressions.push_back(std::move(pattern));
        }
    }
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

// The other's times follow the sum's already.
void merge_run(Profile& sum, const Profile& other) {
    Run& run = sum.run;
    run.duration = other.run.duration;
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

void require_like_kinds(const Run& sum, const Run& other) {
    if (sum.is_counted != other.is_counted) {
        base::fail(
            "the files cannot be summed: those of `sonde count` add up only with each other");
    }
    if (sum.is_counted && !sum.caches.empty() && !other.caches.empty() &&
        sum.caches != other.caches) {
        base::fail("the files cannot be summed: they simulate different caches");
    }
    if (sum.is_checked != other.is_checked) {
        base::fail(
            "the files cannot be summed: those of `sonde check` add up only with each other");
    }
}

void renumber_tasks(const Profile& sum, Profile& other, const CodeSum::Ids& code) {
    const NewIds ids{code, sum.processes.size(), sum.threads.size(), sum.heap_sites.size()};
    renumber_measurements(other, ids);
    for (Process& process : other.processes) {
        if (process.parent) process.parent = ids(*process.parent);
    }
    for (Thread& thread : other.threads) thread.process = ids(thread.process);
    for (HeapSite& site : other.heap_sites) {
        site.thread = ids(site.thread);
        site.stack = ids(site.stack);
    }
}

void renumber_costs(const Profile& sum, Profile& other, const CodeSum::Ids& code,
                    const base::Table<MetricId, MetricId>& metrics) {
    const auto renumber = [&](auto& row) {
        if constexpr (requires { row.run; }) {
            row.run = NewIds::shifted(row.run, sum.code_runs.size());
        }
        if constexpr (requires { row.module; }) row.module = code.modules[row.module];
        if constexpr (requires { row.site; }) row.site = code.frames[row.site];
        if constexpr (requires { row.caller; }) row.caller = code.frames[row.caller];
        if constexpr (requires { row.callee; }) row.callee = code.frames[row.callee];
        if constexpr (requires { row.metric; }) row.metric = metrics[row.metric];
    };
    const auto each = [&](auto&... tables) { (std::ranges::for_each(tables, renumber), ...); };
    each(other.samples, other.arcs, other.executions, other.instruction_events, other.leftover_arcs,
         other.call_times, other.code_runs, other.code_spans);
    for (FrameId& frame : other.instruction_frames) {
        if (frame != no_frame) frame = code.frames[frame];
    }
}

void merge_roots(Profile& sum, Profile& other) {
    if (other.roots.empty()) return;
    const auto roots = unite(sum.roots, other.roots, [](const Root& root) {
        return std::tuple(root.kind, root.name, root.module);
    });
    for (LeakRow& row : other.leak_rows) {
        if (row.root) row.root = roots[*row.root];
    }
}

void append_measurements(Profile& sum, Profile& other) {
    const auto each = [&](auto... tables) { (append(sum.*tables, other.*tables), ...); };
    each(&Profile::processes, &Profile::threads, &Profile::usage, &Profile::memory_splits,
         &Profile::marks, &Profile::samples, &Profile::arcs, &Profile::errors,
         &Profile::check_totals, &Profile::unclosed_descriptors);
    each(&Profile::instructions, &Profile::code_runs, &Profile::executions,
         &Profile::instruction_events, &Profile::leftover_arcs, &Profile::call_times,
         &Profile::zeroings, &Profile::code_spans, &Profile::span_lines,
         &Profile::instruction_frames);
    each(&Profile::heap_sites, &Profile::heap_steps, &Profile::heap_rows, &Profile::lifetime_rows,
         &Profile::leak_scans, &Profile::leak_rows);
}

}  // namespace

void Sum::add(Profile other) {
    require_like_kinds(sum_.run, other.run);
    merge_import(sum_.import, other.import);
    warn_of_unlike_metrics(sum_, other);
    const auto metrics = merge_metrics(sum_, other);
    restart_at(other, sum_.run.duration);
    merge_run(sum_, other);
    const CodeSum::Ids code = code_.add(sum_, other);
    renumber_tasks(sum_, other, code);
    renumber_costs(sum_, other, code, metrics);
    merge_roots(sum_, other);
    append_measurements(sum_, other);
}

}  // namespace sonde::formats
