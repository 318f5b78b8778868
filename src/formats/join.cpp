// store/rotation.h says what parts share.
#include "formats/join.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "base/error.h"
#include "formats/times.h"
#include "profile/renumber.h"
#include "profile/validate.h"

namespace sonde::formats {
namespace {

using namespace profile;

// Calls `visit` with each pair of the tables that belong to one part alone.
void for_each_measurement(Profile& a, Profile& b, auto visit) {
    const auto each = [&](auto... tables) { (visit(a.*tables, b.*tables), ...); };
    each(&Profile::usage, &Profile::memory_splits, &Profile::marks, &Profile::samples,
         &Profile::errors, &Profile::heap_steps, &Profile::heap_rows, &Profile::lifetime_rows,
         &Profile::leak_scans, &Profile::leak_rows, &Profile::check_totals,
         &Profile::unclosed_descriptors);
}

}  // namespace

class JoinedRun::Joiner {
public:
    explicit Joiner(bool sums_over_time) : sums_over_time_(sums_over_time) {}

    void add(Profile part) {
        if (part.run.part == sum_.run.part) {
            base::fail("part {} of one run was given twice", part.run.part);
        }
        Ids ids;
        for (const StackId id : part.stacks.ids()) {
            const Stack& row = part.stacks[id];
            ids.stacks.add(id == StackId::empty ? id
                                                : find_stack({ids.stacks[row.caller], row.frame}));
        }
        for (Process row : part.processes) {
            if (row.parent) row.parent = ids.processes[*row.parent];
            ids.processes.add(find_process(std::move(row)));
        }
        for (Thread row : part.threads) {
            row.process = ids.processes[row.process];
            ids.threads.add(find(threads_, {row.process, row.tid}, sum_.threads, row));
        }
        for (HeapSite row : part.heap_sites) {
            row.thread = ids.threads[row.thread];
            row.stack = ids.stacks[row.stack];
            ids.sites.add(find(sites_, {row.thread, row.stack, row.size_class, row.pool},
                               sum_.heap_sites, row));
        }
        renumber_measurements(part, ids);
        replace_opening(part);
        for_each_measurement(sum_, part, [](auto& all, auto& more) {
            all.insert(all.end(), more.begin(), more.end());
        });
        take_run(std::move(part));
        if (!sums_over_time_ || !budget_.is_spent(sum_)) return;
        sum_over_time(sum_);
        budget_.renew(sum_);
    }

    Profile take() && {
        for_each_measurement(code_, sum_, [](auto& to, auto& from) { to = std::move(from); });
        code_.stacks = std::move(sum_.stacks);
        code_.processes = std::move(sum_.processes);
        code_.threads = std::move(sum_.threads);
        code_.heap_sites = std::move(sum_.heap_sites);
        code_.run = std::move(sum_.run);
        code_.warnings = std::move(sum_.warnings);
        code_.complete = sum_.complete;
        if (const auto fault = find_fault(code_))
            base::fail("the files of one run do not fit together: {}", *fault);
        return std::move(code_);
    }

private:
    struct Ids {
        base::Table<StackId, StackId> stacks;
        base::Table<ProcessId, ProcessId> processes;
        base::Table<ThreadId, ThreadId> threads;
        base::Table<SiteId, SiteId> sites;

        StackId operator()(StackId id) const { return stacks[id]; }
        ProcessId operator()(ProcessId id) const { return processes[id]; }
        ThreadId operator()(ThreadId id) const { return threads[id]; }
        SiteId operator()(SiteId id) const { return sites[id]; }
    };

    // The later row replaces the earlier.
    template <class Map, class Id, class Row>
    static Id find(Map& known, const typename Map::key_type& key, base::Table<Id, Row>& table,
                   const Row& row) {
        const auto [entry, is_new] = known.try_emplace(key, static_cast<Id>(table.size()));
        if (is_new) table.emplace_back();
        table[entry->second] = row;
        return entry->second;
    }

    StackId find_stack(Stack row) {
        return find(stacks_, {row.caller, row.frame}, sum_.stacks, row);
    }

    ProcessId find_process(Process row) {
        const auto known = processes_.find(std::pair(row.pid, row.start));
        if (known != processes_.end()) row.parent = sum_.processes[known->second].parent;
        return find(processes_, {row.pid, row.start}, sum_.processes, row);
    }

    // It becomes the change since the part before, which is none unless parts are missing
    // between, or that one was cut short.
    void replace_opening(Profile& part) {
        live_.resize(sum_.heap_sites.size());
        const auto first_own = std::ranges::find(part.heap_steps, false, &HeapStep::is_opening);
        const bool has_gap = sum_.run.part != 0 && part.run.part != sum_.run.part + 1;
        size_t opening_rows = 0;
        for (auto step = part.heap_steps.begin(); step != first_own; ++step)
            opening_rows += step->row_count;
        if (has_gap || was_cut_) {
            bridge_gap(part.run.begin, std::span(part.heap_rows).first(opening_rows));
        }
        has_gap_ |= has_gap;
        was_cut_ = !part.complete;
        if (sum_.run.part != 0) {
            part.heap_steps.erase(part.heap_steps.begin(), first_own);
            part.heap_rows.erase(part.heap_rows.begin(),
                                 part.heap_rows.begin() + static_cast<ptrdiff_t>(opening_rows));
        }
        for (const HeapRow& row : part.heap_rows) live_[row.site].add(row);
    }

    void bridge_gap(Time time, std::span<const HeapRow> opening) {
        base::Table<SiteId, LiveBlocks> changes(live_.size());
        for (const HeapRow& row : opening) changes[row.site].add(row);
        std::map<std::pair<ProcessId, Pool>, std::vector<HeapRow>> steps;
        for (const SiteId id : changes.ids()) {
            const HeapSite& site = sum_.heap_sites[id];
            const ProcessId process = sum_.threads[site.thread].process;
            if (sum_.processes[process].ending != Ending::none &&
                sum_.processes[process].end < time)
                continue;
            changes[id].add(live_[id].as_row(id), -1);
            if (changes[id].bytes != 0)
                steps[{process, site.pool}].push_back(changes[id].as_row(id));
        }
        for (const auto& [key, rows] : steps) {
            sum_.heap_steps.push_back({.time = time,
                                       .process = key.first,
                                       .row_count = static_cast<uint32_t>(rows.size()),
                                       .pool = key.second,
                                       .is_opening = true});
            for (const HeapRow& row : rows) live_[row.site].add(sum_.heap_rows.emplace_back(row));
        }
    }

    void take_run(Profile part) {
        const Run before = std::exchange(sum_.run, part.run);
        sum_.complete = part.complete && (before.part == 0 || sum_.complete);
        for (const Warning& warning : std::exchange(sum_.warnings, part.warnings)) {
            if (warning.id.ends_with("-recording")) sum_.warnings.push_back(warning);
        }
        if (has_gap_) {
            sum_.warnings.push_back({"missing-parts",
                                     "files of this run are missing between those that were given.",
                                     "The heap is right on both sides of a gap, but what happened "
                                     "within it is not counted."});
        }
        if (before.part != 0) {
            sum_.run.begin = before.begin;
            sum_.run.paused += before.paused;
            sum_.run.profiler_cpu += before.profiler_cpu;
        }
        if (part.frames.size() >= code_.frames.size()) take_code(std::move(part));
    }

    // A part's names follow its frames, so one that was cut between them has none.
    void take_code(Profile part) {
        if (part.lines.size() < code_.lines.size() && part.modules.size() >= code_.modules.size()) {
            std::ranges::move(code_.frames, part.frames.begin());
            std::ranges::move(code_.modules, part.modules.begin());
            const auto take = [&](auto... tables) {
                ((part.*tables = std::move(code_.*tables)), ...);
            };
            take(&Profile::files, &Profile::functions, &Profile::lines, &Profile::code_blocks,
                 &Profile::source_texts);
        }
        code_ = std::move(part);
    }

    bool sums_over_time_;
    RowBudget budget_;
    Profile sum_;
    Profile code_;  // The part with the most frames.
    bool has_gap_ = false;
    bool was_cut_ = false;  // The part before.
    base::Table<SiteId, LiveBlocks> live_;
    absl::flat_hash_map<std::pair<StackId, FrameId>, StackId> stacks_;
    absl::flat_hash_map<std::pair<uint32_t, Time>, ProcessId> processes_;
    absl::flat_hash_map<std::pair<ProcessId, uint32_t>, ThreadId> threads_;
    absl::flat_hash_map<std::tuple<ThreadId, StackId, uint8_t, Pool>, SiteId> sites_;
};

JoinedRun::JoinedRun(bool sums_over_time) : joiner_(std::make_unique<Joiner>(sums_over_time)) {}
JoinedRun::~JoinedRun() = default;

void JoinedRun::add(Profile part) { joiner_->add(std::move(part)); }

Profile JoinedRun::take() && { return std::move(*joiner_).take(); }

}  // namespace sonde::formats
