#include "capture/usage.h"

#include <algorithm>

#include "base/descriptor.h"
#include "capture/clock.h"
#include "capture/process/proc.h"

namespace sonde::capture {
namespace {

using profile::Usage;

constexpr profile::Time shortest_interval = 10 * millisecond;
constexpr profile::Time longest_interval = 200 * millisecond;
constexpr profile::Time totals_interval = 50 * millisecond;

// The process's own I/O file would include the children that it has waited for.
void read_totals(pid_t pid, UsageHistory& history) {
    const auto stat = read_process_stat(pid);
    if (!stat) return;
    Usage& totals = history.totals;
    totals.user_time = stat->user_time;
    totals.system_time = stat->system_time;
    totals.minor_faults = stat->minor_faults;
    totals.major_faults = stat->major_faults;
    const std::array sums = {&totals.voluntary_switches, &totals.involuntary_switches,
                             &totals.bytes_read,         &totals.bytes_written,
                             &totals.read_calls,         &totals.write_calls};
    const auto before = std::exchange(history.by_thread, {});
    for (const pid_t tid : read_threads(pid)) {
        const std::string text =
            read_status(tid) + base::read_file(task_path(pid, tid, "io")).value_or("");
        auto& counts = history.by_thread[tid];
        if (const auto known = before.find(tid); known != before.end()) counts = known->second;
        size_t i = 0;
        for (const char* key : {"voluntary_ctxt_switches", "nonvoluntary_ctxt_switches", "rchar",
                                "wchar", "syscr", "syscw"}) {
            const uint64_t count = std::max(field_number(text, key).value_or(0), counts[i]);
            *sums[i] += count - std::exchange(counts[i], count);
            ++i;
        }
    }
}

Usage totals_of_image(const UsageHistory& history) {
    const Usage& now = history.totals;
    const Usage& start = history.baseline;
    return {.user_time = now.user_time - start.user_time,
            .system_time = now.system_time - start.system_time,
            .minor_faults = now.minor_faults - start.minor_faults,
            .major_faults = now.major_faults - start.major_faults,
            .voluntary_switches = now.voluntary_switches - start.voluntary_switches,
            .involuntary_switches = now.involuntary_switches - start.involuntary_switches,
            .bytes_read = now.bytes_read - start.bytes_read,
            .bytes_written = now.bytes_written - start.bytes_written,
            .read_calls = now.read_calls - start.read_calls,
            .write_calls = now.write_calls - start.write_calls};
}

}  // namespace

void poll_usage(Journal& journal, ProcessTable& processes, Process& process, profile::Time now,
                Totals totals) {
    UsageHistory& history = process.usage;
    std::string status = read_status(process.pid());
    // A main thread that has exited shows no memory.
    if (!field_number(status, "VmHWM")) status = read_status(live_thread(process.pid()));
    const auto bytes = [&](std::string_view key) {
        return 1024 * field_number(status, key).value_or(0);
    };
    if (bytes("VmHWM") == 0) return;
    if (totals == Totals::now || now >= history.totals_due) {
        read_totals(process.pid(), history);
        history.totals_due =
            now + std::max<profile::Time>(totals_interval,
                                          std::ssize(history.by_thread) * 2 * millisecond);
    }
    Usage usage = totals_of_image(history);
    usage.time = history.latest.time;
    usage.process = processes.id_of(process);
    usage.resident_anonymous = bytes("RssAnon");
    usage.resident_files = bytes("RssFile") + bytes("RssShmem");
    usage.resident_highest = bytes("VmHWM");
    if (usage == history.latest) return;
    usage.time = now;
    journal.batch().usage.push_back(history.latest = usage);
}

profile::Time poll_usage_if_due(Journal& journal, ProcessTable& processes, profile::Time now) {
    for (const ProcessPointer& process : processes.running()) {
        const profile::Time age = now - process->row.start;
        if (age < shortest_interval || now < process->usage.sizes_due) continue;
        process->usage.sizes_due = now + std::clamp(age / 50, shortest_interval, longest_interval);
        poll_usage(journal, processes, *process, now);
    }
    return now + shortest_interval;
}

void start_usage(Process& process) {
    read_totals(process.pid(), process.usage);
    process.usage.baseline = process.usage.totals;
}

}  // namespace sonde::capture
