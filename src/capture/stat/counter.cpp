#include "capture/stat/counter.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.h"
#include "capture/sampling/perf_ring.h"

namespace sonde::capture {
namespace {

bool is_refusal(int error) { return error == EACCES || error == EPERM || error == ENOSYS; }

EventCount::State state_after(int error) {
    if (error == 0) return EventCount::State::counted;
    if (is_refusal(error)) return EventCount::State::refused;
    const bool is_passing = error == ESRCH || error == EBUSY || error == ENOSPC;
    return is_passing ? EventCount::State::not_counted : EventCount::State::unsupported;
}

perf_event_attr counting_attributes(const EventKind& event, EventCounter::Start start) {
    perf_event_attr attributes{};
    attributes.type = event.type;
    attributes.config = event.config;
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attributes.disabled = attributes.inherit = 1;
    attributes.enable_on_exec = start == EventCounter::Start::at_exec ? 1 : 0;
    attributes.exclude_user = event.excludes_user ? 1 : 0;
    attributes.exclude_kernel = event.excludes_kernel ? 1 : 0;
    attributes.exclude_hv = event.excludes_user || event.excludes_kernel ? 1 : 0;
    return attributes;
}

}  // namespace

EventCounter::EventCounter(EventKind event, std::span<const pid_t> threads, Start start)
    : event_(std::move(event)) {
    // The kernel's clocks ignore :u and :k when they count, so only the accounts can split time.
    const bool is_split_time =
        is_cpu_time(event_) && (event_.excludes_user || event_.excludes_kernel);
    if (is_split_time || (happens_only_in_kernel(event_) && event_.excludes_kernel)) {
        state_ = EventCount::State::unsupported;
        return;
    }
    perf_event_attr attributes = counting_attributes(event_, start);
    int error = open(attributes, threads);
    if (is_refusal(error) && !event_.excludes_kernel) {
        attributes.exclude_user = 0;
        attributes.exclude_kernel = attributes.exclude_hv = 1;
        error = open(attributes, threads);
        is_user_only_ = !is_cpu_time(event_);
    }
    is_shut_out_ = is_refusal(error);
    state_ = state_after(error);
    if (error == 0 && is_user_only_ && (event_.excludes_user || happens_only_in_kernel(event_))) {
        events_.clear();
        state_ = EventCount::State::refused;
    }
}

// For all threads or none. Returns 0 or an errno value.
int EventCounter::open(const perf_event_attr& attributes, std::span<const pid_t> threads) {
    for (const pid_t tid : threads) {
        base::Descriptor event = open_perf_event(attributes, tid, -1);
        const int error = errno;
        if (event) {
            events_.push_back(std::move(event));
        } else if (error == EMFILE || error == ENFILE || error == ENOMEM) {
            throw base::Error(fmt::format("cannot count {}: {}. Each event takes a descriptor for "
                                          "each thread: name fewer with -e, or raise ulimit -n.",
                                          event_.name, base::describe_errno(error)),
                              base::status_recording_failed);
        } else if (error != ESRCH) {
            events_.clear();
            return error;
        }
    }
    return events_.empty() ? ESRCH : 0;
}

void EventCounter::start() const {
    for (const base::Descriptor& event : events_) ioctl(event.get(), PERF_EVENT_IOC_ENABLE, 0);
}

void EventCounter::stop() const {
    for (const base::Descriptor& event : events_) ioctl(event.get(), PERF_EVENT_IOC_DISABLE, 0);
}

EventCount EventCounter::read_events() const {
    if (state_ != EventCount::State::counted) return {.state = state_};
    CounterReading sum;
    for (const base::Descriptor& event : events_) {
        CounterReading reading;
        if (::read(event.get(), &reading, sizeof reading) != sizeof reading)
            return {.state = EventCount::State::not_counted};
        sum.value += reading.value;
        sum.time_enabled += reading.time_enabled;
        sum.time_running += reading.time_running;
    }
    EventCount count = scale_reading(sum);
    count.is_user_only = is_user_only_;
    return count;
}

EventCount EventCounter::read(const AccountStatement& statement, Coverage coverage) const {
    EventCount count = read_events();
    if (count.state == EventCount::State::counted) {
        if (coverage == Coverage::whole && !count.is_user_only) return count;
        count.is_lower_bound = coverage == Coverage::part;
        if (coverage == Coverage::none) count = {.state = EventCount::State::not_counted};
    }
    return count_from_accounts(event_, statement).value_or(count);
}

}  // namespace sonde::capture
