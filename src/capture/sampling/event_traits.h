// What sampling and counting must both know of an event.
#pragma once

#include <linux/perf_event.h>

#include "capture/sampling/event_names.h"

namespace sonde::capture {

// task-clock or cpu-clock.
inline bool is_cpu_time(const EventKind& event) {
    return event.type == PERF_TYPE_SOFTWARE &&
           (event.config == PERF_COUNT_SW_TASK_CLOCK || event.config == PERF_COUNT_SW_CPU_CLOCK);
}

// One that excludes the kernel reads 0 for these, whatever happens.
inline bool happens_only_in_kernel(const EventKind& event) {
    return event.type == PERF_TYPE_SOFTWARE && (event.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                                                event.config == PERF_COUNT_SW_CPU_MIGRATIONS ||
                                                event.config == PERF_COUNT_SW_CGROUP_SWITCHES);
}

}  // namespace sonde::capture
