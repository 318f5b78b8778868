// The kernel's records of a process tree, merged from all CPUs in order of time.
//
// Each CPU has two rings: one for samples, and one for forks, mappings and exits. A burst of
// samples can then lose only samples, never the news that gives later ones their meaning.
#pragma once

#include <functional>
#include <vector>

#include "capture/sampling/event_names.h"
#include "capture/sampling/perf_ring.h"

namespace sonde::capture {

// The registers in a sample: rax to rip, then r8 to r15, in the order of <asm/perf_regs.h>.
inline constexpr uint64_t sampled_registers = 0xff01ff;

// Any user may lock 516 kB for each CPU, whatever the limit on locked memory. These two fit in it.
inline constexpr size_t news_ring_bytes = 128 << 10;
inline constexpr size_t least_sample_ring_bytes = 256 << 10;
// With less, a sample copies half as much of its stack.
inline constexpr size_t ample_sample_ring_bytes = 1 << 20;

// The kernel saves work by swapping the events of a parent and a child that has inherited them all.
// A child that exits then takes along the parent's progress towards its next sample and, if they
// are the originals, reports no total. This event is not inherited, which prevents the swap.
base::Descriptor keep_originals_with(pid_t tid);

class PerfStream {
public:
    // Follows every child of the calling thread from its exec on. A `frequency` of 0 asks only for
    // news of processes. Throws base::Error, with a clause that names the cause.
    explicit PerfStream(uint32_t frequency, std::vector<EventKind> events = {});

    // What a ring is for: one of these two, or the index of a further event.
    static constexpr int news = -2;
    static constexpr int cpu_time = -1;

    const std::vector<EventKind>& further_events() const { return further_events_; }

    // Otherwise the kernel allows samples of user time only.
    bool samples_kernel() const { return samples_kernel_; }
    int64_t period() const { return period_; }

    // Visits the records up to now. One that depends on another always comes after it.
    void drain(const std::function<void(const PerfRecord&, int64_t time, int source)>& visit);

    // These become readable when a ring needs attention.
    std::vector<int> descriptors() const;

    // Also follows a running thread, and all that it starts. False if it has gone. Throws as the
    // constructor does.
    bool follow(pid_t tid);

private:
    bool open_rings(perf_event_attr& attributes, size_t bytes, int source);
    void open_news(bool wants_mappings);
    void open_samples(perf_event_attr& attributes, int source);
    void open_further_event(int source, uint32_t frequency);

    int64_t period_;
    bool samples_kernel_ = true;
    std::vector<PerfRing> rings_;
    struct Event {
        perf_event_attr attributes;
        int cpu;
        int source;
    };
    std::vector<Event> events_;  // Each ring's.
    std::vector<EventKind> further_events_;
    std::vector<base::Descriptor> followers_;  // Events without rings of their own.
};

}  // namespace sonde::capture
