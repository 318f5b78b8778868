#include "store/rotation.h"

#include <algorithm>
#include <map>

#include "store/schema.h"

namespace sonde::store {
namespace {

using namespace profile;

void append(auto& rows, const auto& more) { rows.insert(rows.end(), more.begin(), more.end()); }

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
    for (const auto& [id, row] : batch.processes) known_processes_[id].row = row;
    for (const auto& [id, row] : batch.threads) known_threads_[id].row = row;
    for (const HeapSite& row : batch.heap_sites) {
        known_sites_[SiteId{next_site_++}] = {row};
        ++known_threads_.at(row.thread).site_count;
    }
    for (const Usage& row : batch.usage) known_processes_.at(row.process).usage = row;
    for (const HeapRow& row : batch.heap_rows) known_sites_.at(row.site).live.add(row);
}

void Rotation::forget_spent(const Batch& batch) {
    for (const SiteId id : batch.spent_sites) {
        --known_threads_.at(known_sites_.at(id).row.thread).site_count;
        known_sites_.erase(id);
    }
    for (const ThreadId id : batch.spent_threads) known_threads_.at(id).is_spent = true;
    for (const ProcessId id : batch.spent_processes) known_processes_.erase(id);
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
    forget_spent(batch);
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
    absl::erase_if(known_threads_, [&](const auto& entry) {
        const KnownThread& thread = entry.second;
        return thread.site_count == 0 &&
               (thread.is_spent || !known_processes_.contains(thread.row.process));
    });
    added_ = {.run = run_of_part(),
              .warnings = whole_.warnings,
              .modules = whole_.modules,
              .frames = whole_.frames,
              .metrics = whole_.metrics,
              .roots = whole_.roots};
    for (const auto& [id, known] : known_processes_) {
        if (known.row.ending != Ending::none) continue;
        const ProcessId process = id_in_part(id);
        // The totals so far, from which the part's own use is counted.
        if (known.usage) {
            Usage& row = added_.usage.emplace_back(*known.usage);
            row.time = at_begin_.duration;
            row.process = process;
        }
    }
    add_opening_steps();
    return std::exchange(added_, {});
}

void Rotation::add_opening_steps() {
    std::vector<SiteId> live;
    for (const auto& [id, site] : known_sites_) {
        if (!site.live.is_empty(site.row.pool)) live.push_back(id);
    }
    std::ranges::sort(live);
    std::map<std::pair<ProcessId, Pool>, std::vector<HeapRow>> steps;
    for (const SiteId id : live) {
        const KnownSite& site = known_sites_.at(id);
        // Only the running processes are in the part so far.
        const auto process = processes_.find(known_threads_.at(site.row.thread).row.process);
        if (process == processes_.end()) continue;
        steps[{process->second, site.row.pool}].push_back(site.live.as_row(id_in_part(id)));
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
    Process row = known_processes_.at(process).row;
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
    Thread row = known_threads_.at(thread).row;
    row.process = id_in_part(row.process);
    added_.threads.emplace_back(threads_.at(thread), std::move(row));
}

SiteId Rotation::id_in_part(SiteId site) {
    const auto [entry, is_new] = sites_.try_emplace(site, static_cast<SiteId>(sites_.size()));
    if (!is_new) return entry->second;
    HeapSite row = known_sites_.at(site).row;
    row.thread = id_in_part(row.thread);
    row.stack = id_in_part(row.stack);
    added_.heap_sites.push_back(row);
    return entry->second;
}

}  // namespace sonde::store
