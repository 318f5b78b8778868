#include "capture/usage.h"

#include <algorithm>

#include "base/descriptor.h"
#include "capture/clock.h"
#include "capture/proc.h"

namespace sonde::capture {
namespace {

constexpr profile::Time shortest_interval = 10 * millisecond;
constexpr profile::Time longest_interval = 200 * millisecond;

}  // namespace

void poll_usage(Journal& journal, ProcessTable& processes, Process& process, profile::Time now) {
    const std::string status = base::read_file(proc_path(process.pid(), "status")).value_or("");
    const auto bytes = [&](std::string_view key) {
        return 1024 * field_number(status, key).value_or(0);
    };
    if (bytes("VmHWM") == 0) return;
    const profile::Usage usage{.time = process.usage.time,
                               .process = processes.id_of(process),
                               .resident_anonymous = bytes("RssAnon"),
                               .resident_files = bytes("RssFile") + bytes("RssShmem"),
                               .resident_highest = bytes("VmHWM")};
    if (usage == process.usage) return;
    process.usage = usage;
    process.usage.time = now;
    journal.batch().usage.push_back(process.usage);
}

profile::Time poll_usage_if_due(Journal& journal, ProcessTable& processes, profile::Time now) {
    for (const ProcessPointer& process : processes.running()) {
        const profile::Time age = now - process->row.start;
        if (age < shortest_interval || now < process->usage_due) continue;
        process->usage_due = now + std::clamp(age / 50, shortest_interval, longest_interval);
        poll_usage(journal, processes, *process, now);
    }
    return now + shortest_interval;
}

}  // namespace sonde::capture
