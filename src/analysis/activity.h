// A whole run in equal slices of time: what each thread ran, and what each process held.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/selection.h"

namespace sonde::analysis {

struct RunActivity {
    struct OfThread {
        profile::ThreadId thread{};
        std::vector<uint32_t> slices;  // Those with a cost, in order.
        std::vector<double> values;
    };
    // The most bytes in each slice. Either can be empty.
    struct OfProcess {
        profile::ProcessId process{};
        std::vector<double> heap;
        std::vector<double> resident;
    };

    uint32_t slices = 0;             // 0 where the source has no times.
    std::optional<Measure> measure;  // That of `threads`.
    std::vector<OfThread> threads;
    std::vector<OfProcess> memory;  // Of the processes that held the most, in order of id.
};

// The selection must keep everything.
RunActivity run_activity(const Selection& selection);

}  // namespace sonde::analysis
