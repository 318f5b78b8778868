// What each probe's result means for a user.
#pragma once

#include <string>
#include <vector>

#include "capture/doctor/probes.h"

namespace sonde::capture {

struct Finding {
    // `unknown` is for what cannot be tried until another limit is lifted.
    enum class Verdict : uint8_t { ok, limited, missing, unknown };

    std::string subject;
    Verdict verdict = Verdict::ok;
    std::string detail;   // A clause: what works, or why it does not.
    std::string instead;  // Sentences, or empty: what Sonde does under the limit.
    std::string remedy;   // Sentences, or empty: how to lift it.
};

std::vector<Finding> diagnose(const Probes& probes);

// The cause and the remedy, for an errno value from perf_event_open.
Finding diagnose_perf_events(int error, const MachineSettings& settings);

}  // namespace sonde::capture
