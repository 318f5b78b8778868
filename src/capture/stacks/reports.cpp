#include "capture/stacks/reports.h"

#include <sys/ptrace.h>
#include <unistd.h>

#include <cerrno>

namespace sonde::capture::stacks {

bool Report::has_left() const { return !WIFSTOPPED(status) || event() == PTRACE_EVENT_EXIT; }

void Reports::gather() {
    while (receive(WNOHANG)) continue;
}

std::optional<Report> Reports::next() {
    if (waiting_.empty()) return std::nullopt;
    const Report report = waiting_.front();
    waiting_.pop_front();
    return report;
}

Report Reports::await(pid_t tid) {
    while (waiting_.empty() || waiting_.back().tid != tid) {
        if (!receive(0)) return {tid, 0};
    }
    const Report report = waiting_.back();
    waiting_.pop_back();
    return report;
}

bool Reports::receive(int flags) {
    Report report;
    report.tid = static_cast<pid_t>(
        TEMP_FAILURE_RETRY(waitpid(-1, &report.status, flags | __WALL | __WNOTHREAD)));
    if (report.tid <= 0) return false;
    // At once, since an exec or the main thread's end may be waiting for it.
    if (report.event() == PTRACE_EVENT_EXIT) ptrace(PTRACE_DETACH, report.tid, nullptr, nullptr);
    // A stop that has not been dealt with is over if the thread has since been killed.
    std::erase_if(waiting_,
                  [&](Report earlier) { return earlier.tid == report.tid && !earlier.has_left(); });
    waiting_.push_back(report);
    return true;
}

}  // namespace sonde::capture::stacks
