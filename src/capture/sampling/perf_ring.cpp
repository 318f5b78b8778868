#include "capture/sampling/perf_ring.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

namespace sonde::capture {
namespace {

constexpr size_t control_bytes = 4096;

}  // namespace

perf_event_attr user_event(uint32_t type, uint64_t config) {
    perf_event_attr attributes{};
    attributes.type = type;
    attributes.config = config;
    attributes.exclude_kernel = attributes.exclude_hv = 1;
    return attributes;
}

base::Descriptor open_perf_event(const perf_event_attr& attributes, pid_t tid, int cpu) {
    perf_event_attr sized = attributes;
    sized.size = sizeof sized;
    return base::Descriptor(
        static_cast<int>(syscall(SYS_perf_event_open, &sized, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
}

std::optional<PerfRing> PerfRing::map(base::Descriptor event, size_t bytes) {
    base::Mapping memory(control_bytes + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, event.get());
    if (memory) return PerfRing(std::move(event), std::move(memory));
    const int error = errno;
    event.close();
    errno = error;
    return std::nullopt;
}

std::string_view PerfRing::data() const {
    return {reinterpret_cast<const char*>(memory_.data()) + control_bytes,
            memory_.size() - control_bytes};
}

std::optional<int64_t> PerfRing::next_time() const {
    if (tail_ == head_) return std::nullopt;
    const auto header = field_at<perf_event_header>(tail_);
    // In a sample it follows the ids. Other records end with it.
    return field_at<int64_t>(tail_ + (header.type == PERF_RECORD_SAMPLE ? 16 : header.size - 8));
}

PerfRecord PerfRing::front() {
    const auto header = field_at<perf_event_header>(tail_);
    const size_t size = header.size - sizeof header;
    std::string_view body = data().substr((tail_ + sizeof header) & (data().size() - 1), size);
    if (body.size() < size) {
        joined_.assign(body).append(data().substr(0, size - body.size()));
        body = joined_;
    }
    return {header, body};
}

void PerfRing::pop() {
    tail_ += field_at<perf_event_header>(tail_).size;
    __atomic_store_n(&control().data_tail, tail_, __ATOMIC_RELEASE);
}

}  // namespace sonde::capture
