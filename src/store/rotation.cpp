#include "store/rotation.h"

#include <map>

#include "store/schema.h"

namespace sonde::store {
namespace {

using namespace profile;

void append(auto& rows, const auto& more) { rows.insert(rows.end(), more.begin(), more.end()); }

template <class Id, class Row>
void update(base::Table<Id, Row>& table, const Updates<Id, Row>& updates) {
    for (const auto& [id, row] : updates) {
        if (!table.has(id)) table.resize(base::index(id) + 1);
        table[id] = row;
    }
}

}  // namespace

void Rotation::remember(const Names& names) {
    append(names_.modules, names.modules);
    append(names_.frames, names.frames);
    for_each_name_table(names, [&]<class Rows>(TableNumber number, const Rows& more) {
        for_each_name_table(names_, [&]<class Others>(TableNumber other, Others& rows) {
            if constexpr (std::is_same_v<Rows, Others>) {
                if (number == other) append(rows, more);
            }
        });
    });
}

void Rotation::remember(const Batch& batch) {
    if (batch.run) whole_.run = *batch.run;
    if (batch.warnings) whole_.warnings = *batch.warnings;
    append(whole_.modules, batch.modules);
    append(whole_.frames, batch.frames);
    append(whole_.metrics, batch.metrics);
    append(whole_.roots, batch.roots);
    append(whole_.stacks, batch.stacks);
    append(whole_.heap_sites, batch.heap_sites);
    update(whole_.processes, batch.processes);
    update(whole_.threads, batch.threads);
    for (const Usage& row : batch.usage) usage_[row.process] = row;
    live_.resize(whole_.heap_sites.size());
    for (const HeapRow& row : batch.heap_rows) live_[row.site].add(row);
}

Batch Rotation::translate(Batch batch) {
    remember(batch);
    if (batch.run) batch.run = run_of_part();
    for (const auto& [id, row] : batch.processes)
        processes_.contains(id) ? add_process(id) : void(id_in_part(id));
    for (const auto& [id, row] : batch.threads) {
        if (threads_.contains(id)) add_thread(id);
    }
    // What was read after the part began belongs to it, though it may have happened just before.
    const Time first = part_ > 1 ? at_begin_.duration + 1 : 0;
    for (Sample& sample : batch.samples) sample.time = std::max(sample.time, first);
    for (HeapStep& step : batch.heap_steps) step.time = std::max(step.time, first);
    renumber_measurements(batch, [&](auto id) { return id_in_part(id); });
    batch.stacks = std::exchange(added_.stacks, {});
    batch.processes = std::exchange(added_.processes, {});
    batch.threads = std::exchange(added_.threads, {});
    batch.heap_sites = std::exchange(added_.heap_sites, {});
    return batch;
}

Run Rotation::run_of_part() const {
    Run run = whole_.run;
    run.part = part_;
    run.begin = at_begin_.duration;
    run.paused -= at_begin_.paused;
    run.profiler_cpu -= at_begin_.profiler_cpu;
    return run;
}

Batch Rotation::open_next_part() {
    ++part_;
    at_begin_ = whole_.run;
    stacks_.clear();
    processes_.clear();
    threads_.clear();
    sites_.clear();
    added_ = {.run = run_of_part(),
              .warnings = whole_.warnings,
              .modules = whole_.modules,
              .frames = whole_.frames,
              .metrics = whole_.metrics,
              .roots = whole_.roots};
    for (const ProcessId id : whole_.processes.ids()) {
        if (whole_.processes[id].ending != Ending::none) continue;
        const ProcessId process = id_in_part(id);
        // The totals so far, from which the part's own use is counted.
        if (const auto latest = usage_.find(id); latest != usage_.end()) {
            Usage& row = added_.usage.emplace_back(latest->second);
            row.time = at_begin_.duration;
            row.process = process;
        }
    }
    add_opening_steps();
    return std::exchange(added_, {});
}

void Rotation::add_opening_steps() {
    std::map<std::pair<ProcessId, Pool>, std::vector<HeapRow>> steps;
    for (const SiteId id : live_.ids()) {
        const HeapSite& site = whole_.heap_sites[id];
        const ProcessId process = whole_.threads[site.thread].process;
        const bool is_live =
            live_[id].bytes != 0 || (site.pool == Pool::heap && live_[id].blocks != 0);
        if (!is_live || whole_.processes[process].ending != Ending::none) continue;
        steps[{id_in_part(process), site.pool}].push_back(live_[id].as_row(id_in_part(id)));
    }
    for (const auto& [key, rows] : steps) {
        added_.heap_steps.push_back({.time = at_begin_.duration,
                                     .process = key.first,
                                     .row_count = static_cast<uint32_t>(rows.size()),
                                     .pool = key.second,
                                     .is_opening = true});
        append(added_.heap_rows, rows);
    }
}

StackId Rotation::id_in_part(StackId stack) {
    std::vector<StackId> missing;
    for (; stack != StackId::empty && !stacks_.contains(stack); stack = whole_.stacks[stack].caller)
        missing.push_back(stack);
    StackId id = stack != StackId::empty ? stacks_[stack] : stack;
    for (; !missing.empty(); missing.pop_back()) {
        added_.stacks.push_back({id, whole_.stacks[missing.back()].frame});
        id = static_cast<StackId>(stacks_.size() + 1);
        stacks_[missing.back()] = id;
    }
    return id;
}

ProcessId Rotation::id_in_part(ProcessId process) {
    const auto [entry, is_new] =
        processes_.try_emplace(process, static_cast<ProcessId>(processes_.size()));
    if (is_new) add_process(process);
    return entry->second;
}

// A parent that had ended before the part began is left out.
void Rotation::add_process(ProcessId process) {
    Process row = whole_.processes[process];
    const ProcessId id = processes_.at(process);
    const auto parent = row.parent ? processes_.find(*row.parent) : processes_.end();
    row.parent = parent != processes_.end() && parent->second < id ? std::optional(parent->second)
                                                                   : std::nullopt;
    added_.processes.emplace_back(id, std::move(row));
}

ThreadId Rotation::id_in_part(ThreadId thread) {
    const auto [entry, is_new] =
        threads_.try_emplace(thread, static_cast<ThreadId>(threads_.size()));
    if (is_new) add_thread(thread);
    return entry->second;
}

void Rotation::add_thread(ThreadId thread) {
    Thread row = whole_.threads[thread];
    row.process = id_in_part(row.process);
    added_.threads.emplace_back(threads_.at(thread), std::move(row));
}

SiteId Rotation::id_in_part(SiteId site) {
    const auto [entry, is_new] = sites_.try_emplace(site, static_cast<SiteId>(sites_.size()));
    if (!is_new) return entry->second;
    HeapSite row = whole_.heap_sites[site];
    row.thread = id_in_part(row.thread);
    row.stack = id_in_part(row.stack);
    added_.heap_sites.push_back(row);
    return entry->second;
}

}  // namespace sonde::store
