// The counts of `sonde stat`, for a terminal and as JSON.
#pragma once

#include <string>
#include <vector>

#include "profile/run.h"
#include "render/terminal.h"

namespace sonde::render {

struct StatRow {
    std::string name;
    std::string unit = "count";  // Or "ns".
    std::string absence;         // Why there is no figure, such as "not supported". Else empty.
    double mean = 0;
    double error = 0;            // The mean's standard error.
    std::vector<double> values;  // Of each run in which it was counted.
    double running_share = 1;    // Less if the figure was scaled up.
    bool is_user_only = false;
    bool is_lower_bound = false;
    bool is_from_accounts = false;
    double derived = 0;
    std::string derived_unit;  // Empty if there is no derived figure.
};

struct StatReport {
    std::vector<std::string> command;
    int pid = 0;  // If it was attached to.
    size_t runs = 1;
    int status = 0;
    std::vector<StatRow> events;
    std::vector<StatRow> times;
    std::vector<profile::Warning> warnings;
};

std::string stat_view(const StatReport& report, const Terminal& terminal);
std::string stat_json(const StatReport& report);

}  // namespace sonde::render
