// The user's code can be inlined into a library's, as a lambda is into a sort. Those instructions
// count for the user's lines, and only the rest of the host's cost for the lines that call it.
#pragma once

#include <algorithm>
#include <cmath>

#include "analysis/arithmetic.h"
#include "analysis/counts/physical_frames.h"
#include "analysis/selection.h"

namespace sonde::analysis {

class OwnShares {
public:
    // `is_own(frame)` tells the user's instructions.
    OwnShares(const profile::Profile& profile, const Costs& costs, auto is_own)
        : profile_(profile) {
        if (!costs.is_by_instruction()) return;
        hosts_.resize(profile.functions.size());
        for (const auto& [frame, value] : costs.instructions) {
            Host& host = hosts_[host_of(profile, frame)];
            add(host.all, value);
            if (is_own(frame)) add(host.own, value);
        }
    }

    // The part of a cost at a frame that the user's instructions do not have. Each of a function's
    // contexts is taken to run the same mix.
    int64_t rest_of(profile::FrameId frame, int64_t value) const {
        if (hosts_.empty() || !profile_.frames[frame].is_entry) return value;
        const Host& host = hosts_[host_of(profile_, frame)];
        if (host.own == 0) return value;
        const double kept = std::clamp(1 - share(host.own, host.all), 0.0, 1.0);
        return std::llround(static_cast<long double>(value) * kept);
    }

private:
    struct Host {
        int64_t all = 0;
        int64_t own = 0;
    };

    const profile::Profile& profile_;
    base::Table<profile::FunctionId, Host> hosts_;
};

}  // namespace sonde::analysis
