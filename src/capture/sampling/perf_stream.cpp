#include "capture/sampling/perf_stream.h"

#include <sched.h>
#include <sys/ioctl.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>

#include "base/error.h"
#include "capture/clock.h"
#include "capture/sampling/event_traits.h"

namespace sonde::capture {
namespace {

perf_event_attr common_attributes() {
    perf_event_attr attributes{};
    attributes.type = PERF_TYPE_SOFTWARE;
    attributes.sample_type = PerfRing::leading_fields;
    attributes.sample_id_all = 1;
    attributes.disabled = 1;
    attributes.enable_on_exec = 1;
    attributes.inherit = 1;
    attributes.exclude_hv = 1;
    attributes.watermark = 1;
    attributes.use_clockid = 1;
    attributes.clockid = CLOCK_MONOTONIC;
    return attributes;
}

[[noreturn]] void fail_to_open(int error) {
    if (error == EACCES || error == EPERM || error == ENOSYS) {
        const std::string level =
            base::read_file("/proc/sys/kernel/perf_event_paranoid").value_or("");
        if (std::strtol(level.c_str(), nullptr, 10) > 2) {
            base::fail("kernel.perf_event_paranoid is {}, which forbids perf events",
                       level.substr(0, level.find('\n')));
        }
        base::fail("perf events are refused ({}), as in most containers",
                   base::describe_errno(error));
    }
    base::fail("perf events cannot be opened: {}", base::describe_errno(error));
}

[[noreturn]] void fail_to_map() {
    base::fail("the limit on locked memory (ulimit -l) leaves no room for perf events");
}

}  // namespace

base::Descriptor keep_originals_with(pid_t tid) {
    perf_event_attr attributes = user_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    attributes.disabled = 1;
    return open_perf_event(attributes, tid, -1);
}

PerfStream::PerfStream(uint32_t frequency, std::vector<EventKind> events)
    : period_(frequency != 0 ? second / frequency : 0), further_events_(std::move(events)) {
    open_news(frequency != 0);
    if (frequency == 0) return;
    perf_event_attr attributes = common_attributes();
    attributes.config = PERF_COUNT_SW_CPU_CLOCK;
    attributes.sample_period = period_;
    attributes.inherit_stat = 1;  // Each thread's total time, when it exits.
    open_samples(attributes, cpu_time);
    samples_kernel_ = attributes.exclude_kernel == 0;
    followers_.push_back(keep_originals_with(0));
    for (int source = 0; source < std::ssize(further_events_); ++source)
        open_further_event(source, frequency);
}

// False if there is no room for rings of this size.
bool PerfStream::open_rings(perf_event_attr& attributes, size_t bytes, int source) {
    std::vector<PerfRing> rings;
    events_.resize(rings_.size());
    const int cpus = get_nprocs_conf();
    for (int cpu = 0; cpu < cpus;) {
        base::Descriptor event = open_perf_event(attributes, 0, cpu);
        if (event) {
            auto ring = PerfRing::map(std::move(event), bytes);
            if (!ring) return false;
            rings.push_back(std::move(*ring));
            events_.push_back({attributes, cpu, source});
        } else if ((errno == EACCES || errno == EPERM) && attributes.exclude_kernel == 0) {
            attributes.exclude_kernel = attributes.exclude_callchain_kernel = 1;
            continue;
        } else if (errno == EINVAL && attributes.build_id != 0) {
            attributes.build_id = 0;  // Before Linux 5.12.
            continue;
        } else if (errno != ENODEV) {  // Which means that the CPU is offline.
            fail_to_open(errno);
        }
        ++cpu;
    }
    if (rings.empty()) fail_to_open(ENODEV);
    std::ranges::move(rings, std::back_inserter(rings_));
    return true;
}

void PerfStream::open_news(bool wants_mappings) {
    perf_event_attr attributes = common_attributes();
    attributes.config = PERF_COUNT_SW_DUMMY;
    attributes.exclude_kernel = 1;
    attributes.task = attributes.comm = attributes.comm_exec = 1;
    attributes.mmap = attributes.mmap2 = attributes.build_id = wants_mappings ? 1 : 0;
    attributes.wakeup_watermark = 1;  // A file must be opened before it can be deleted.
    for (size_t bytes = news_ring_bytes; !open_rings(attributes, bytes, news); bytes /= 2) {
        if (bytes <= news_ring_bytes / 8) fail_to_map();
    }
}

void PerfStream::open_samples(perf_event_attr& attributes, int source) {
    attributes.sample_type |=
        PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes.exclude_callchain_user = 1;
    attributes.sample_regs_user = sampled_registers;
    // The allowance of locked memory is for all events together.
    const size_t largest = (get_nprocs() <= 8 ? 4 << 20 : 2 << 20) /
                           (geteuid() == 0 ? 1 : std::bit_ceil(further_events_.size() + 1));
    for (size_t bytes = std::max(largest, least_sample_ring_bytes);; bytes /= 2) {
        if (bytes < least_sample_ring_bytes) fail_to_map();
        // A record has a 16-bit size, and takes all of it in the ring however shallow the stack.
        attributes.sample_stack_user = bytes >= ample_sample_ring_bytes ? 65'000 : 32'000;
        attributes.wakeup_watermark = bytes / 8;
        if (open_rings(attributes, bytes, source)) break;
    }
}

void PerfStream::open_further_event(int source, uint32_t frequency) {
    const EventKind& kind = further_events_[source];
    perf_event_attr attributes = common_attributes();
    attributes.type = kind.type;
    attributes.config = kind.config;
    attributes.exclude_user = kind.excludes_user ? 1 : 0;
    attributes.exclude_kernel = kind.excludes_kernel || !samples_kernel_ ? 1 : 0;
    attributes.exclude_callchain_kernel = attributes.exclude_kernel;
    attributes.freq = 1;
    attributes.sample_freq = frequency;
    const bool is_only_in_kernel = kind.excludes_user || happens_only_in_kernel(kind);
    if (is_only_in_kernel && attributes.exclude_kernel != 0) {
        base::fail("{} happens in the kernel, which this user may not sample", kind.name);
    }
    if (!open_perf_event(attributes, 0, sched_getcpu()) &&
        (errno == ENOENT || errno == EOPNOTSUPP)) {
        base::fail("this machine cannot sample {}", kind.name);
    }
    open_samples(attributes, source);
}

// A record is complete before anything that depends on it is given its time. So the rings, read
// after the clock, hold all that the records up to that time depend on.
void PerfStream::drain(const std::function<void(const PerfRecord&, int64_t, int)>& visit) {
    const int64_t horizon = read_clock(CLOCK_MONOTONIC);
    std::vector<std::pair<int64_t, size_t>> ready;
    const auto offer = [&](size_t index) {
        const auto time = rings_[index].next_time();
        if (!time || *time > horizon) return;
        ready.emplace_back(*time, index);
        std::ranges::push_heap(ready, std::greater());
    };
    for (size_t index = 0; index < rings_.size(); ++index) {
        rings_[index].refresh();
        offer(index);
    }
    while (!ready.empty()) {
        std::ranges::pop_heap(ready, std::greater());
        const auto [time, index] = ready.back();
        ready.pop_back();
        visit(rings_[index].front(), time, events_[index].source);
        rings_[index].pop();
        offer(index);
    }
}

std::vector<int> PerfStream::descriptors() const {
    std::vector<int> descriptors(rings_.size());
    std::ranges::transform(rings_, descriptors.begin(), &PerfRing::descriptor);
    return descriptors;
}

bool PerfStream::follow(pid_t tid) {
    followers_.push_back(keep_originals_with(tid));
    for (size_t index = 0; index < rings_.size(); ++index) {
        perf_event_attr attributes = events_[index].attributes;
        attributes.disabled = attributes.enable_on_exec = 0;
        base::Descriptor event = open_perf_event(attributes, tid, events_[index].cpu);
        if (!event && errno == ESRCH) return false;
        if (!event ||
            ioctl(event.get(), PERF_EVENT_IOC_SET_OUTPUT, rings_[index].descriptor()) != 0) {
            fail_to_open(errno);
        }
        followers_.push_back(std::move(event));
    }
    return true;
}

}  // namespace sonde::capture
