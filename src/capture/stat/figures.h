// From each run's counts to what is shown: means, their spread, derived figures and warnings.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "capture/stat/count.h"
#include "profile/run.h"

namespace sonde::capture {

struct CountedRun {
    std::vector<EventCount> counts;  // One for each event.
    int64_t elapsed = 0;
    AccountStatement statement;
};

struct Mean {
    double value = 0;
    double error = 0;  // The standard error, which is 0 for one value.
    std::vector<double> values;
};

Mean mean_of(std::vector<double> values);

// Such as 1.52 "insn per cycle". There is none if the unit is empty.
struct DerivedFigure {
    double value = 0;
    std::string unit;
};

struct EventFigures {
    EventKind event;
    EventCount count;  // Its value is the mean, and it has the marks of every run that counted.
    Mean mean;
    DerivedFigure derived;
};

struct StatFigures {
    std::vector<EventFigures> events;
    Mean elapsed;
    Mean user_time;
    Mean system_time;
    bool are_times_lower_bounds = false;  // User and system time.
};

StatFigures summarise_runs(std::span<const EventKind> events, std::span<const CountedRun> runs);

// `refusal` says why perf events were refused altogether, and is null if they were not.
std::vector<profile::Warning> explain_figures(const StatFigures& figures,
                                              const profile::Warning* refusal);

}  // namespace sonde::capture
