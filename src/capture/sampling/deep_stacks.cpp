#include "capture/sampling/deep_stacks.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include "capture/process/proc.h"
#include "capture/sampling/perf_ring.h"
#include "wire/session.h"

namespace sonde::capture {
namespace {

// The event stops after this many signals unless it is topped up, so that they cannot pile up
// behind a mask: a full queue would turn into SIGIO, which is fatal.
constexpr int credit = 256;

bool can_take_signals(pid_t tid) {
    const std::string status = read_status(tid);
    const std::string queue(field_text(status, "SigQ"));  // "QUEUED/LIMIT"
    char* slash = nullptr;
    const uint64_t queued = std::strtoull(queue.c_str(), &slash, 10);
    return lists_signal(status, "SigCgt", wire::sample_signal) && *slash == '/' &&
           std::strtoull(slash + 1, nullptr, 10) > queued + 4 * uint64_t{credit};
}

}  // namespace

void DeepStacks::note_overflow(const Process& process, pid_t tid) {
    if (!process.has_agent || threads_.contains(tid)) return;
    Thread& thread = threads_[tid];
    if (!can_take_signals(tid)) return;
    perf_event_attr attributes = user_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
    attributes.sample_period = period_;
    attributes.disabled = 1;
    attributes.remove_on_exec = 1;  // The next program may have no handler. Linux 5.13.
    base::Descriptor event = open_perf_event(attributes, tid, -1);
    const f_owner_ex owner{F_OWNER_TID, tid};
    if (event && fcntl(event.get(), F_SETSIG, wire::sample_signal) == 0 &&
        fcntl(event.get(), F_SETOWN_EX, &owner) == 0 && fcntl(event.get(), F_SETFL, O_ASYNC) == 0 &&
        ioctl(event.get(), PERF_EVENT_IOC_REFRESH, credit) == 0) {
        thread.event = std::move(event);
    }
}

bool DeepStacks::replaces_sample(pid_t tid) {
    const auto found = threads_.find(tid);
    if (found == threads_.end() || !found->second.event) return false;
    if (++found->second.unanswered > credit) found->second.event.close();
    return true;
}

void DeepStacks::note_agent_sample(pid_t tid) {
    const auto found = threads_.find(tid);
    if (found == threads_.end() || !found->second.event) return;
    Thread& thread = found->second;
    thread.unanswered = 0;
    if (++thread.unpaid == credit / 8)
        ioctl(thread.event.get(), PERF_EVENT_IOC_REFRESH, std::exchange(thread.unpaid, 0));
}

}  // namespace sonde::capture
