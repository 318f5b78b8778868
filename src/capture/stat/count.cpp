#include "capture/stat/count.h"

#include <linux/perf_event.h>

#include "capture/clock.h"

namespace sonde::capture {
namespace {

std::optional<int64_t> find_in_accounts(const EventKind& event, const AccountStatement& statement) {
    const Account& account = statement.account;
    if (is_cpu_time(event)) {
        return (event.excludes_user ? 0 : account.user_time) +
               (event.excludes_kernel ? 0 : account.system_time);
    }
    const bool is_whole =
        !event.excludes_kernel && (!event.excludes_user || happens_only_in_kernel(event));
    if (event.type != PERF_TYPE_SOFTWARE || !is_whole) return std::nullopt;
    switch (event.config) {
        case PERF_COUNT_SW_PAGE_FAULTS:
            return account.minor_faults + account.major_faults;
        case PERF_COUNT_SW_PAGE_FAULTS_MIN:
            return account.minor_faults;
        case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
            return account.major_faults;
        case PERF_COUNT_SW_CONTEXT_SWITCHES:
            return account.switches;
        case PERF_COUNT_SW_CPU_MIGRATIONS:
            return statement.has_migrations ? std::optional(account.migrations) : std::nullopt;
        default:
            return std::nullopt;
    }
}

}  // namespace

EventCount scale_reading(const CounterReading& reading) {
    const auto value = static_cast<double>(reading.value);
    if (reading.time_running >= reading.time_enabled) return {.value = value};
    if (reading.time_running == 0)
        return {.state = EventCount::State::not_counted, .running_share = 0};
    const double share =
        static_cast<double>(reading.time_running) / static_cast<double>(reading.time_enabled);
    return {.value = value / share, .running_share = share};
}

Coverage judge_coverage(const EventCount& user_faults, const EventCount& cpu_time,
                        const Account& account) {
    const auto is_counted = [](const EventCount& count) {
        return count.state == EventCount::State::counted && !count.is_from_accounts;
    };
    if (!is_counted(user_faults) || !is_counted(cpu_time)) return Coverage::whole;
    if (user_faults.value == 0) return Coverage::none;  // A program's first instruction is one.
    // System time is left out: a process spends some on its exit, after its counters have gone.
    const auto user_time = static_cast<double>(account.user_time);
    return cpu_time.value + 50 * millisecond < 0.9 * user_time ? Coverage::part : Coverage::whole;
}

std::optional<EventCount> count_from_accounts(const EventKind& event,
                                              const AccountStatement& statement) {
    const std::optional<int64_t> value = find_in_accounts(event, statement);
    if (!value) return std::nullopt;
    return EventCount{.value = static_cast<double>(*value),
                      .is_from_accounts = true,
                      .is_lower_bound = statement.may_miss_end || (statement.may_miss_threads &&
                                                                   happens_only_in_kernel(event))};
}

}  // namespace sonde::capture
