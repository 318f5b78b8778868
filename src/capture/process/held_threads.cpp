#include "capture/process/held_threads.h"

#include <absl/container/flat_hash_set.h>
#include <sys/ptrace.h>

#include <algorithm>
#include <cstring>
#include <thread>

#include "base/descriptor.h"
#include "base/error.h"
#include "capture/clock.h"
#include "capture/process/proc.h"
#include "capture/process/stop_effect.h"

namespace sonde::capture {
namespace {

constexpr profile::Time time_to_hold = 2 * second;

std::string read_activity(pid_t tid) {
    return base::read_file(task_path(tid, tid, "schedstat")).value_or("") +
           base::read_file(task_path(tid, tid, "syscall")).value_or("");
}

ThreadState state_of(const Tracee& thread) {
    const user_regs_struct registers = thread.registers();
    user_fpregs_struct vectors{};
    ptrace(PTRACE_GETFPREGS, thread.tid(), nullptr, &vectors);
    ThreadState state{thread.tid(), unwind_registers(registers), registers.rsp - red_zone,
                      registers.fs_base};
    state.words.resize(std::size(vectors.xmm_space) / 2);
    std::memcpy(state.words.data(), vectors.xmm_space, sizeof vectors.xmm_space);
    for (unsigned number = 0; number < unwind::pc_register; ++number) {
        state.words.push_back(state.registers.get(number).value_or(0));
    }
    return state;
}

}  // namespace

// A thread can start another until it has stopped, so the list is read until it holds no more.
HeldThreads::HeldThreads(pid_t pid, pid_t spared,
                         const std::function<bool(const ThreadState&)>& is_in_the_way) {
    const int64_t start = read_clock(CLOCK_MONOTONIC);
    absl::flat_hash_set<pid_t> done = {spared};
    for (bool has_more = true; std::exchange(has_more, false);) {
        std::vector<Tracee> stopping;
        for (const pid_t tid : read_threads(pid)) {
            if (!done.insert(tid).second || watch_if_fragile(tid)) continue;
            if (auto thread = Tracee::seize(tid)) stopping.push_back(std::move(*thread));
            has_more = true;
        }
        bool must_retry = false;
        for (Tracee& thread : stopping) {
            const Tracee::Stop stop = thread.wait(time_to_hold);
            if (stop == Tracee::Stop::timed_out)
                base::fail("its thread {} is in a wait that cannot be interrupted", thread.tid());
            if (stop == Tracee::Stop::ended) continue;
            ThreadState state = state_of(thread);
            if (is_in_the_way && is_in_the_way(state)) {
                if (read_clock(CLOCK_MONOTONIC) - start > time_to_hold)
                    base::fail("its thread {} is always in the way", thread.tid());
                done.erase(thread.tid());
                must_retry = true;
                continue;
            }
            states_.push_back(std::move(state));
            stopped_.push_back(std::move(thread));
        }
        stopping.clear();
        if (must_retry) std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
}

bool HeldThreads::watch_if_fragile(pid_t tid) {
    const std::optional<Wait> first_look = read_wait(tid);
    if (!first_look || !could_be_cut_short(tid, *first_look)) return false;
    watched_.emplace_back(tid, read_activity(tid));
    const Wait wait = read_wait(tid).value_or(*first_look);
    states_.push_back({.tid = tid,
                       .registers = wait.registers(),
                       .lowest_live = wait.sp - red_zone,
                       .words = {wait.arguments.begin(), wait.arguments.end()}});
    return true;
}

bool HeldThreads::are_still() const {
    return std::ranges::all_of(watched_, [](const auto& thread) {
        return !thread.second.ends_with("running\n") &&
               read_activity(thread.first) == thread.second;
    });
}

}  // namespace sonde::capture
