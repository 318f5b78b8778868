#include "capture/sampling/wall_sampler.h"

#include <unistd.h>

#include <cerrno>

#include "base/error.h"
#include "capture/clock.h"
#include "capture/process/loaded_modules.h"
#include "capture/process/process_memory.h"
#include "capture/process/stop_effect.h"
#include "capture/process/tracing.h"
#include "unwind/stack_copy.h"

namespace sonde::capture {
namespace {

// With many threads, it looks less often rather than take more than this part of a CPU.
constexpr int rest_per_poll = 10;
// The time that a running thread has run is known only to one tick.
constexpr profile::Time longest_usual_gap = 10 * millisecond;

using Line = std::array<char, 256>;

Line read_line(const WallSampler::File& file) {
    Line line{};
    const base::Descriptor passing =
        file.kept ? base::Descriptor() : base::open_for_reading(file.path);
    if (file.kept || passing)
        std::ignore =
            pread((file.kept ? file.kept : passing).get(), line.data(), line.size() - 1, 0);
    return line;
}

// It stays open while that leaves half of the descriptors for others.
WallSampler::File open_file(std::string path) {
    base::Descriptor file = base::open_for_reading(path);
    if (file.get() > sysconf(_SC_OPEN_MAX) / 2) file.close();
    return {std::move(path), std::move(file)};
}

std::array<uint64_t, 3> read_schedule(const WallSampler::File& file) {
    Line line = read_line(file);
    std::array<uint64_t, 3> numbers{};
    char* rest = line.data();
    for (uint64_t& number : numbers) number = std::strtoull(rest, &rest, 10);
    return numbers;
}

}  // namespace

WallSampler::WallSampler(Journal& journal, ModuleCatalog& catalog, ProcessTable& processes,
                         CpuSamples& samples, profile::Time period, bool has_mappings)
    : journal_(journal),
      catalog_(catalog),
      processes_(processes),
      samples_(samples),
      period_(period),
      has_mappings_(has_mappings),
      blocked_(journal.metric("blocked", "ns")),
      preempted_(journal.metric("preempted", "ns")),
      walker_(journal, catalog) {}

profile::Time WallSampler::poll_if_due(profile::Time now) {
    if (now < next_due_) return next_due_;
    const int64_t start = read_clock(CLOCK_THREAD_CPUTIME_ID);
    const profile::Time elapsed = now - std::exchange(now_, now);
    if (samples_.is_paused()) {
        threads_.clear();
        return next_due_ = now + period_;
    }
    for (const ProcessPointer& process : processes_.running()) {
        for (const pid_t tid : read_threads(process->pid())) {
            Thread& thread = threads_[tid];
            if (thread.process != process) open(tid, thread, process);
            thread.is_listed = true;
            look_at(tid, thread, std::min(elapsed, now - process->row.start));
        }
    }
    absl::erase_if(threads_, [&](auto& entry) {
        if (!entry.second.is_listed) write(entry.first, entry.second);
        return !std::exchange(entry.second.is_listed, false);
    });
    const int64_t cost = read_clock(CLOCK_THREAD_CPUTIME_ID) - start;
    return next_due_ =
               now + std::max(period_, std::min(rest_per_poll * cost, 50 * millisecond + cost));
}

void WallSampler::open(pid_t tid, Thread& thread, const ProcessPointer& process) {
    if (thread.process) write(tid, thread);
    const pid_t pid = process->pid();
    thread = {.process = process,
              .wait_file = open_file(task_path(pid, tid, "syscall")),
              .schedule_file = open_file(task_path(pid, tid, "schedstat"))};
    errno = 0;
    if (read_line(thread.wait_file)[0] == 0 && (errno == EPERM || errno == EACCES) && !refusal_ &&
        is_running(pid)) {
        const Refusal refusal = explain_refusal(pid);
        refusal_ = {"waits-not-visible",
                    fmt::format("the waits of {} are not in this recording: {}.", process->row.name,
                                refusal.cause),
                    refusal.remedy};
    }
    thread.schedule = read_schedule(thread.schedule_file);
}

// Each look stands for the time since the one before.
void WallSampler::look_at(pid_t tid, Thread& thread, profile::Time elapsed) {
    const auto schedule = read_schedule(thread.schedule_file);
    const std::optional<Wait> wait = parse_wait(read_line(thread.wait_file).data());
    const auto before = std::exchange(thread.schedule, schedule);
    const auto since = [&](size_t i) {
        return static_cast<int64_t>(std::max(schedule[i], before[i]) - before[i]);
    };
    const bool was_waiting = std::exchange(thread.is_waiting, wait.has_value());
    thread.preempted += since(1);
    // After a long gap one look says too little, and the scheduler's own counts say more.
    if (elapsed > longest_usual_gap && schedule[2] != 0) {
        elapsed = std::max<profile::Time>(elapsed - since(0) - since(1), 0);
        const profile::Time earlier = !was_waiting || !thread.stack ? 0
                                      : wait                        ? elapsed / 2
                                                                    : elapsed;
        thread.blocked += earlier;
        elapsed -= earlier;
    }
    if (!wait) return;

    const Wait last = std::exchange(thread.wait, wait).value_or(Wait());
    const bool has_run = schedule[2] == 0 || schedule[2] != thread.turns_at_walk || last != wait;
    const bool is_back =
        std::exchange(thread.was_stopped, false) && wait->sp == last.sp && wait->pc == last.pc;
    thread.turns_at_walk = schedule[2];
    if (has_run && !is_back) {
        const auto stack = find_stack(tid, thread);
        if (stack != thread.stack) write_blocked(tid, thread);
        thread.stack = stack;
    }
    if (thread.stack) thread.blocked += elapsed;
}

// Empty if the thread waits for Sonde.
std::optional<profile::StackId> WallSampler::find_stack(pid_t tid, Thread& thread) {
    const Wait wait = thread.wait.value_or(Wait());
    Process& process = *thread.process;
    const unwind::Registers registers = wait.registers();
    ProcessMemory memory(tid);
    refresh_code(process, second);
    auto walk = walker_.try_walk(registers, memory, process.code, frame_sizes_);
    if (!walk && refresh_code(process, 5 * millisecond))
        walk = walker_.try_walk(registers, memory, process.code, frame_sizes_);
    const bool has_moved = read_schedule(thread.schedule_file) != thread.schedule;
    if (!walk && !has_moved && !could_be_cut_short(tid, wait)) walk = walk_stopped(tid, thread);
    if (has_moved || !walk) {
        // The stack may have changed while it was read. Only the innermost frame is sure.
        unwind::StackCopy nothing(0, {});
        walk = has_moved ? walker_.walk(registers, nothing, process.code)
                         : walker_.walk(registers, memory, process.code);
        if (has_moved) thread.turns_at_walk = 0;
    }
    if (walk->is_in_agent) return std::nullopt;
    const char state = read_task_state(tid);
    return under(walk->stack, state == 'T' || state == 't' ? "[stopped]" : reason_for(wait));
}

std::optional<StackWalker::Walk> WallSampler::walk_stopped(pid_t tid, Thread& thread) {
    if (read_task_state(tid) != 'S') return std::nullopt;
    std::optional<StackWalker::Walk> walk;
    try {
        as_tracer([&] {
            auto tracee = Tracee::seize(tid);
            if (!tracee || tracee->wait(20 * millisecond) != Tracee::Stop::interrupt) return;
            const unwind::Registers registers = unwind_registers(tracee->registers());
            ProcessMemory memory(tid);
            if (registers.sp() != thread.wait.value_or(Wait()).sp) return;
            walk = walker_.try_walk(registers, memory, thread.process->code, frame_sizes_);
        });
    } catch (const base::Error&) {
        return std::nullopt;  // A debugger has it. The stack is then marked as cut.
    }
    thread.was_stopped = walk.has_value();
    return walk;
}

bool WallSampler::refresh_code(Process& process, profile::Time if_older_than) {
    if (has_mappings_ || (process.code_read_at && now_ - *process.code_read_at < if_older_than))
        return false;
    process.code = read_address_space(process.pid(), catalog_);
    process.code_read_at = now_;
    return true;
}

void WallSampler::flush() {
    for (auto& [tid, thread] : threads_) write(tid, thread);
}

void WallSampler::write_blocked(pid_t tid, Thread& thread) {
    if (thread.blocked == 0 || !thread.stack) return;
    samples_.add({*thread.process, tid}, {.time = now_,
                                          .stack = *thread.stack,
                                          .metric = blocked_,
                                          .value = std::exchange(thread.blocked, 0)});
}

void WallSampler::write(pid_t tid, Thread& thread) {
    write_blocked(tid, thread);
    if (thread.preempted == 0) return;
    samples_.add({*thread.process, tid},
                 {.time = now_,
                  .stack = under(profile::StackId::empty, "[waiting for a CPU]"),
                  .metric = preempted_,
                  .value = std::exchange(thread.preempted, 0)});
}

profile::StackId WallSampler::under(profile::StackId stack, std::string_view label) {
    return journal_.stack(stack, journal_.frame({&catalog_.label(std::string(label))}));
}

std::vector<profile::Warning> WallSampler::warnings() const {
    if (refusal_) return {*refusal_};
    return {};
}

}  // namespace sonde::capture
