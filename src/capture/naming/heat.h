// Estimates, while the program runs, which addresses each metric will show as hot.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <map>
#include <vector>

#include "base/table.h"
#include "capture/naming/work.h"

namespace sonde::capture {

class Heat {
public:
    struct Share {
        profile::FrameId frame{};
        double share = 0;
    };

    // Says, before any stack has it, that a frame is in the user's own source.
    void mark_own(profile::FrameId frame);
    void add(const CostRows& rows);

    // For each metric, the parts of its total at the innermost frames and, less, at the calls that
    // views show with them: the user's own, and those of allocators. A frame can be listed twice.
    std::vector<std::vector<Share>> shares() const;

    size_t sample_count() const { return sample_count_; }
    size_t site_count() const { return sites_.size(); }
    bool has_errors() const { return errors_.total != 0; }

private:
    enum HeapMetric { allocations, allocated, temporaries, live, highest, lost, heap_metric_count };

    struct Stack {
        profile::Stack row;
        profile::StackId own{};  // Itself or its nearest caller in the user's source, if any.
    };
    struct Site {
        profile::StackId stack{};
        std::array<double, heap_metric_count> values{};
    };
    struct Sums {
        double total = 0;
        std::map<profile::FrameId, double> frames;
    };

    template <class Add>
    void spread(profile::StackId stack, bool is_allocation, Add add) const;
    void charge(Sums& sums, profile::StackId stack, double value) const;

    base::Table<profile::FrameId, bool> is_own_;
    base::Table<profile::StackId, Stack> stacks_ = {Stack()};
    std::vector<Site> sites_;  // One for each stack, whatever the threads and sizes.
    absl::flat_hash_map<profile::StackId, uint32_t> by_stack_;
    absl::flat_hash_map<profile::SiteId, uint32_t> by_id_;
    uint32_t next_site_ = 0;
    std::map<profile::MetricId, Sums> sampled_;
    Sums errors_;
    size_t sample_count_ = 0;
};

}  // namespace sonde::capture
