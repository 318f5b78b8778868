#include "capture/usage.h"

#include <algorithm>

#include "base/descriptor.h"
#include "capture/clock.h"
#include "capture/proc.h"

namespace sonde::capture {
namespace {

constexpr profile::Time shortest_interval = 10 * millisecond;
constexpr profile::Time longest_interval = 400 * millisecond;

}  // namespace

void UsagePoller::poll_if_due(profile::Time now) {
    if (now < next_due_) return;
    next_due_ = now + shortest_interval;
    absl::erase_if(watches_, [](const auto& entry) { return entry.first->has_ended(); });
    for (const ProcessPointer& process : processes_.running()) {
        const profile::Time age = now - process->row.start;
        Watch& watch = watches_[process];
        if (age < shortest_interval || now < watch.due) continue;
        watch.due = now + std::clamp(age / 20, shortest_interval, longest_interval);
        poll(*process, watch, now);
    }
}

void UsagePoller::poll(Process& process, Watch& watch, profile::Time now) {
    const std::string status = base::read_file(proc_path(process.pid(), "status")).value_or("");
    const auto bytes = [&](std::string_view key) {
        return 1024 * field_number(status, key).value_or(0);
    };
    if (bytes("VmHWM") == 0) return;
    const profile::Usage usage{.time = watch.last.time,
                               .process = processes_.id_of(process),
                               .resident_anonymous = bytes("RssAnon"),
                               .resident_files = bytes("RssFile") + bytes("RssShmem"),
                               .resident_highest = bytes("VmHWM")};
    if (usage == watch.last) return;
    watch.last = usage;
    watch.last.time = now;
    journal_.batch().usage.push_back(watch.last);
}

}  // namespace sonde::capture
