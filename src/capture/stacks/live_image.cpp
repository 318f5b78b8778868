#include "capture/stacks/live_image.h"

#include <unistd.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "capture/clock.h"
#include "capture/process/stop_effect.h"
#include "capture/process/tracing.h"
#include "capture/stacks/paged_memory.h"
#include "capture/stacks/waits.h"

namespace sonde::capture::stacks {
namespace {

// Stacks are copied, and walked later. Larger ones share a budget: they may hold little but
// buffers, so beyond it they are walked in place.
constexpr uint64_t small_stack = 32 << 10;
constexpr uint64_t budget_for_large_stacks = 2 << 20;
// A thread needs a processor to stop, which on a busy machine takes a while. One that sleeps
// uninterruptibly may never stop, and the others should not wait for it.
constexpr profile::Time time_for_a_turn = second;
constexpr profile::Time time_to_wake = 2 * millisecond;

void read_without_stopping(ThreadImage& thread) {
    const auto wait = read_wait(thread.tid);
    if (!wait) return;
    thread.registers = wait->registers();
    if (wait->call < 0) return;
    const auto& values = wait->arguments;
    thread.unfinished_call = {wait->call, {values[0], values[1], values[2], values[3]}};
    // DWARF's numbers for rdi, rsi, rdx, r10, r8 and r9. vfork keeps its return address in rdi.
    size_t index = 0;
    for (const unsigned name : {5, 4, 1, 10, 8, 9}) thread.registers->set(name, values[index++]);
}

class Camera {
public:
    Camera(pid_t pid, pid_t living, ModuleCatalog& catalog, TimedWaits& waits)
        : catalog_(catalog),
          waits_(waits),
          maps_(read_maps(living)),
          memory_(std::make_shared<PagedMemory>(living)),
          image_{.pid = pid,
                 .name = read_task_name(pid),
                 .command = read_command(living),
                 .code = read_code(living, maps_, catalog),
                 .memory = memory_} {}

    std::optional<ProcessImage> take() {
        // States are read first: afterwards they would all be "traced".
        for (const pid_t tid : read_threads(image_.pid)) describe(tid);
        as_tracer([&] {
            const std::vector<Tracee> stopped = stop();
            for (auto& [tid, thread] : threads_) copy(thread);
        });
        const bool is_nested = read_inner_id(image_.pid, image_.pid) != image_.pid;
        for (auto& [tid, thread] : threads_) {
            if (!thread.registers && has_exited(tid)) continue;
            thread.inner_tid = is_nested ? read_inner_id(image_.pid, tid) : tid;
            if (thread.frames.empty()) walk(thread);
            image_.threads.push_back(std::move(thread));
        }
        if (image_.threads.empty()) return std::nullopt;
        for (const ThreadImage& thread : image_.threads) {
            if (const MapEntry* stack = stack_of(thread)) {
                memory_->forget_rest_of(stack->start, stack->end);
            }
        }
        return std::move(image_);
    }

private:
    ThreadImage& describe(pid_t tid) {
        const auto [entry, is_new] = threads_.try_emplace(tid);
        if (!is_new) return entry->second;
        const TaskStat stat = read_task_stat(image_.pid, tid).value_or(TaskStat());
        return entry->second = {.tid = tid, .name = stat.name, .state = stat.state};
    }

    // A thread that will not stop is no failure, and one that a stop would disturb is left alone.
    std::vector<Tracee> stop() {
        std::vector<Tracee> tracees;
        absl::flat_hash_map<pid_t, bool> seen;
        for (size_t count = SIZE_MAX; std::exchange(count, seen.size()) != seen.size();) {
            const size_t first = tracees.size();
            for (const pid_t tid : read_threads(image_.pid)) {
                if (!seen.try_emplace(tid).second) continue;
                describe(tid);
                if (is_better_left_alone(tid)) continue;
                if (auto tracee = seize(tid)) tracees.push_back(std::move(*tracee));
            }
            const Clock clock;
            for (Tracee& tracee : std::span(tracees).subspan(first)) await(tracee, clock);
            if (is_refused_) break;
        }
        return tracees;
    }

    bool is_better_left_alone(pid_t tid) {
        const std::optional<capture::Wait> wait = read_wait(tid);
        const StopEffect effect = wait ? effect_of_stop(tid, *wait) : StopEffect::none;
        if (!wait || effect != StopEffect::restarts_timeout) {
            waits_.erase(tid);
            return effect == StopEffect::may_cut_short;
        }
        auto place = read_value<decltype(TimedWait::place)>(tid, wait->sp - 2 * sizeof(uint64_t))
                         .value_or(TimedWait().place);
        place[0] = wait->pc;
        place[1] = wait->sp;
        TimedWait& known = waits_[tid];
        if (std::exchange(known.place, place) != place || known.thread_pointer == 0) return false;
        ThreadImage& thread = threads_[tid];
        read_without_stopping(thread);
        thread.thread_pointer = known.thread_pointer;
        if (thread.registers && thread.registers->sp() == wait->sp) {
            thread.registers->set(unwind::bp_register, known.frame_pointer);
        }
        return true;
    }

    // A process that a debugger traces can still be read.
    std::optional<Tracee> seize(pid_t tid) {
        try {
            return is_refused_ ? std::nullopt : Tracee::seize(tid);
        } catch (const base::Error& error) {
            if (!base::read_file(task_path(tid, tid, "syscall")) || maps_.empty() ||
                !read_value<char>(tid, maps_.front().start)) {
                fail_as_refused(tid);
            }
            is_refused_ = true;
            image_.notes.push_back(fmt::format(
                "process {} was read without stopping it, since {}. Its stacks may be cut, and are "
                "not of one moment.",
                image_.pid, error.what()));
            return std::nullopt;
        }
    }

    void await(Tracee& tracee, const Clock& clock) {
        Tracee::Stop stop = tracee.wait(std::max<profile::Time>(time_to_wake - clock.now(), 1));
        while (stop == Tracee::Stop::timed_out && clock.now() < time_for_a_turn &&
               read_task_state(tracee.tid()) != 'D') {
            stop = tracee.wait(time_to_wake);
        }
        if (stop == Tracee::Stop::timed_out || stop == Tracee::Stop::ended) return;
        undo_interruption(tracee.tid());
        const user_regs_struct registers = tracee.registers();
        threads_[tracee.tid()].take_registers(registers);
        if (const auto wait = waits_.find(tracee.tid()); wait != waits_.end()) {
            wait->second.frame_pointer = registers.rbp;
            wait->second.thread_pointer =
                registers.rsp == wait->second.place[1] ? registers.fs_base : 0;
        }
    }

    const MapEntry* stack_of(const ThreadImage& thread) const {
        if (!thread.registers) return nullptr;
        const uint64_t sp = thread.registers->sp();
        const MapEntry* entry = entry_at(maps_, sp);
        if (entry == nullptr) return nullptr;
        // A thread's control block is at the top of its stack.
        const bool is_own = entry->path == "[stack]" ||
                            (entry->contains(thread.thread_pointer) && thread.thread_pointer > sp);
        return is_own ? entry : nullptr;
    }

    void copy(ThreadImage& thread) {
        if (!thread.registers) read_without_stopping(thread);
        if (!thread.registers) return;
        if (const auto word = awaited_word(thread)) {
            memory_->keep(*word - lock_size, *word + lock_size);
        }
        const uint64_t sp = thread.registers->sp();
        const MapEntry* stack = stack_of(thread);
        if (stack != nullptr) {
            const uint64_t top = stack->path == "[stack]" ? stack->end : thread.thread_pointer;
            const bool is_small = top - sp <= small_stack;
            const bool fits = is_small || top - sp <= budget_;
            if (fits && !is_small) budget_ -= top - sp;
            memory_->keep(std::max(stack->start, sp - red_zone), fits ? top : sp + 1);
            if (fits) return;
        }
        walk(thread);
        // Arguments are at either end of a frame.
        for (const Frame& frame : thread.frames) {
            if (!frame.state.cfa) continue;
            memory_->keep(frame.state.registers.sp(), frame.state.registers.sp() + 256);
            memory_->keep(*frame.state.cfa - 256, *frame.state.cfa + 256);
        }
    }

    void walk(ThreadImage& thread) {
        if (!thread.registers) return;
        thread.frames = walk_frames(*thread.registers, *memory_, image_.code, catalog_);
    }

    ModuleCatalog& catalog_;
    TimedWaits& waits_;
    std::vector<MapEntry> maps_;
    std::shared_ptr<PagedMemory> memory_;
    ProcessImage image_;
    std::map<pid_t, ThreadImage> threads_;
    uint64_t budget_ = budget_for_large_stacks;
    bool is_refused_ = false;
};

}  // namespace

void check_is_readable(pid_t pid) {
    if (!base::open_for_reading(proc_path(live_thread(pid), "mem")) && is_running(pid)) {
        fail_as_refused(pid);
    }
}

std::optional<ProcessImage> take_image(pid_t pid, ModuleCatalog& catalog, TimedWaits& waits) {
    return is_running(pid) ? Camera(pid, live_thread(pid), catalog, waits).take() : std::nullopt;
}

}  // namespace sonde::capture::stacks
