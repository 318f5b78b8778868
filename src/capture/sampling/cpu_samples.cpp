#include "capture/sampling/cpu_samples.h"

#include <fmt/core.h>

#include "base/text.h"

namespace sonde::capture {
namespace {

// The jitter in finer times would be half of a recording's size.
constexpr profile::Time time_resolution = 100'000;

}  // namespace

CpuSamples::CpuSamples(Journal& journal, ModuleCatalog& catalog, ProcessTable& processes,
                       int64_t period)
    : journal_(journal), catalog_(catalog), processes_(processes), period_(period) {
    if (period != 0) metric_ = journal.metric("cpu", "ns");
}

void CpuSamples::add(Task task, profile::Time time, profile::StackId stack, int64_t value,
                     uint32_t count) {
    if (is_paused_ || period_ == 0) return;
    total_ += value;
    add(task, {.time = time, .stack = stack, .metric = metric_, .count = count, .value = value});
}

void CpuSamples::add(Task task, profile::Sample sample) {
    if (is_paused_) return;
    sample.time = std::max<profile::Time>(sample.time, 0) / time_resolution * time_resolution;
    sample.thread = processes_.thread_id(task.process, task.tid);
    journal_.batch().samples.push_back(sample);
}

void CpuSamples::add_remainder(Task task, profile::Time time, int64_t value) {
    if (is_paused_ || value <= 0) return;
    remainders_ += value;
    const profile::FrameId frame = journal_.frame({&catalog_.label("[between samples]")});
    add(task, time, journal_.stack(profile::StackId::empty, frame), value, 0);
}

std::vector<profile::Warning> CpuSamples::warnings() const {
    if (remainders_ <= std::max(total_ / 10, 20 * period_)) return {};
    return {{"short-lived-threads",
             fmt::format("{} of CPU time has no stack, from threads that ended between samples or "
                         "had no timer.",
                         base::format_duration(static_cast<double>(remainders_))),
             "Record again with a higher -F, and with perf events if they were not used."}};
}

}  // namespace sonde::capture
