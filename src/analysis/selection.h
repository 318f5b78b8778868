// Where every view starts: a profile and a filter give a Selection, which gives each metric's
// costs by stack. The views are functions of those costs, so no two outputs can disagree.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/filter.h"
#include "analysis/heap.h"
#include "analysis/scans.h"
#include "profile/profile.h"

namespace sonde::analysis {

// A thread is running, waiting, or ready to run.
inline constexpr std::array<std::string_view, 3> parts_of_wall = {"cpu", "blocked", "preempted"};

// A metric, stored or derived, with its total over the selection.
struct Measure {
    std::string name;
    std::string unit;
    uint32_t decimals = 0;
    int64_t total = 0;
    bool is_estimate = false;  // It was scaled up from a sample of the allocations.
};

struct Charge {
    profile::StackId stack{};
    profile::ThreadId thread{};
    int64_t value = 0;
};

// Where a cost lies within the innermost function of its stack.
enum class Placement : uint8_t {
    in_stacks,   // At the stack's own frame. The others are for counted recordings.
    at_entries,  // That is not known: the metric is measured by call.
    counted,     // At `Costs::instructions`.
    scaled,      // The same, but a filter keeps only some contexts, so these are estimates.
};

struct CodeCharge {
    profile::FrameId frame{};
    int64_t value = 0;
};

// A part of what the stacks give to `holder`, which belongs to another function: a leftover arc,
// or the instructions of one group.
struct Detail {
    profile::FunctionId holder{};
    std::optional<profile::FrameId> site;  // Of a call.
    profile::FrameId callee{};
    int64_t self = 0;
    int64_t total = 0;
    bool is_in_holders_total = false;  // As a file's total has the code that is inlined into it.
};

// One metric by stack. A stack can be charged many times. The charges add up to the total, less
// any cost that the source gave to no stack.
struct Costs {
    Measure measure;
    std::vector<Charge> charges;
    Placement placement = Placement::in_stacks;
    // The cost of the stacks that end at entries once more, summed over contexts.
    std::vector<CodeCharge> instructions;
    std::vector<Detail> details;

    bool is_by_instruction() const { return placement >= Placement::counted; }
};

// It is for one thread at a time.
class Selection {
public:
    // The profile must outlive the selection. Throws base::Error if the filter matches nothing.
    explicit Selection(const profile::Profile& profile, const Filter& filter = {});

    const profile::Profile& profile() const { return profile_; }
    const Filter& filter() const { return filter_; }
    const Tasks& tasks() const { return tasks_; }
    const Window& window() const { return window_; }
    const Scans& scans() const { return scans_; }
    // Whether it has a row's thread and time.
    bool has(const auto& row) const { return tasks_.threads[row.thread] && window_.has(row.time); }
    // Whether a site is of that pool and of a selected thread, and the shape keeps its stack.
    bool keeps(profile::SiteId site, profile::Pool pool = profile::Pool::heap) const {
        const profile::HeapSite& row = profile_.heap_sites[site];
        return row.pool == pool && tasks_.threads[row.thread] &&
               (filter_.dropped_sites.empty() || !filter_.dropped_sites[site]);
    }
    const SiteTotals& totals_of(profile::SiteId site) const { return heap_.sites[site]; }

    // Every metric, the default first. There can be none.
    const std::vector<Measure>& measures() const { return measures_; }
    const Measure* find(std::string_view metric) const;
    // Throws base::Error as `costs` does.
    const Measure& measure(std::string_view metric) const;
    // 0 for a metric that the profile lacks.
    int64_t total(std::string_view metric) const;

    // An empty name means the default, or no costs where there is no metric. Throws base::Error,
    // listing the metrics that there are, for any other name that is not among them.
    Costs costs(std::string_view metric) const;

    const HeapPeak& peak_of(profile::ProcessId process,
                            profile::Pool pool = profile::Pool::heap) const {
        return heap_.peaks[process][pool];
    }
    // The selected process with the highest peak, if any allocated.
    std::optional<profile::ProcessId> peak_process(profile::Pool pool = profile::Pool::heap) const {
        return peak_process_[pool];
    }
    // What the selected sites of one process's pool hold after the profile's first `steps` steps.
    std::vector<Charge> live_charges(profile::ProcessId process, profile::Pool pool,
                                     size_t steps) const;

private:
    void add_sampled_measures();
    void add_heap_measures();
    void add_checked_measures();
    void add_derived(std::string_view name, std::string_view unit, int64_t total,
                     bool is_estimate = false);
    int64_t find_peak(profile::Pool pool);
    bool is_replaced(profile::ThreadId thread) const;
    std::vector<Charge> derived_charges(std::string_view metric) const;
    std::string_view remedy_for_missing(std::string_view metric) const;
    [[noreturn]] void fail_unknown(std::string_view metric) const;

    const profile::Profile& profile_;
    Filter filter_;
    Tasks tasks_;
    Window window_;
    HeapTotals heap_;
    Scans scans_;
    ByPool<std::optional<profile::ProcessId>> peak_process_;
    std::vector<Measure> measures_;
    // The warnings, the advice and a view each ask for these, which take a pass over all samples.
    mutable std::optional<Costs> last_sampled_;
};

}  // namespace sonde::analysis
