#include "capture/stacks/tracer.h"

#include <sys/ptrace.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "capture/clock.h"
#include "capture/process/tracing.h"

namespace sonde::capture::stacks {
namespace {

constexpr long trace_options = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                               PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT | PTRACE_O_TRACESYSGOOD;
// A thread that has not stopped by then is in the kernel, and is let go when this thread ends.
constexpr profile::Time time_to_stop = 2 * second;

pid_t status_field(pid_t tid, std::string_view key) {
    return static_cast<pid_t>(field_number(read_status(tid), key).value_or(0));
}

// A thread can be interrupted between running into a breakpoint and taking its signal.
bool has_pending_trap(pid_t tid) {
    siginfo_t info{};
    for (__ptrace_peeksiginfo_args which{0, 0, 1};
         ptrace(PTRACE_PEEKSIGINFO, tid, &which, &info) == 1; ++which.off) {
        if (info.si_signo == SIGTRAP && info.si_code == SI_KERNEL) return true;
    }
    return false;
}

}  // namespace

Tracer::~Tracer() {
    begin_leaving();
    // Each failure costs one report, so this ends.
    while (true) {
        try {
            serve_while([&] { return !threads_.empty(); });
            return;
        } catch (...) {
            continue;
        }
    }
}

void Tracer::begin_leaving() {
    if (std::exchange(is_leaving_, true)) return;
    absl::flat_hash_map<const Image*, bool> lifted;
    for (const auto& [tid, thread] : threads_) {
        if (lifted.try_emplace(thread.image.get()).second) thread.image->breakpoints.lift();
    }
    for (const auto& [tid, thread] : threads_) ptrace(PTRACE_INTERRUPT, tid, nullptr, nullptr);
}

void Tracer::seize(pid_t pid) {
    seize_threads(std::make_shared<Image>(Image{pid, Breakpoints(pid)}));
}

void Tracer::attach(pid_t pid) {
    if (!is_running(pid)) return;
    const auto image = std::make_shared<Image>(Image{pid, Breakpoints(live_thread(pid))});
    // A thread that is not yet traced can start another, so the list is read until it holds no
    // more.
    for (std::vector<pid_t> seized; !(seized = seize_threads(image)).empty();) {
        await_unseen_births(seized);
        if (image.use_count() == 1) return;  // It has ended, or become another program.
    }
    // Twice, for a library that was loaded before the loader had its breakpoint.
    update(*image, live_thread(pid));
    update(*image, live_thread(pid));
}

// A fork or clone that was under way when its thread was seized makes a child that is not traced,
// and must have no breakpoint. It is over once the thread has stopped. A sleeper is in no such
// call.
void Tracer::await_unseen_births(std::span<const pid_t> tids) {
    for (const pid_t tid : tids) {
        if (read_task_state(tid) == 'S') continue;
        threads_.at(tid).is_awaited = ptrace(PTRACE_INTERRUPT, tid, nullptr, nullptr) == 0;
    }
    serve_while([&] {
        return std::ranges::any_of(threads_,
                                   [](const auto& entry) { return entry.second.is_awaited; });
    });
}

void Tracer::serve_while(const std::function<bool()>& is_needed) {
    for (const Clock clock; serve(), is_needed() && clock.now() < time_to_stop;) {
        const timespec pause = as_timespec(std::min(clock.now() / 4, millisecond));
        nanosleep(&pause, nullptr);
    }
}

std::vector<pid_t> Tracer::seize_threads(const std::shared_ptr<Image>& image) {
    std::vector<pid_t> seized;
    for (const pid_t tid : read_threads(image->pid)) {
        if (threads_.contains(tid)) continue;
        if (ptrace(PTRACE_SEIZE, tid, nullptr, trace_options) == 0) {
            threads_[tid] = {image};
            seized.push_back(tid);
            continue;
        }
        // A traced thread's child is traced from birth, and will announce itself.
        if (status_field(tid, "TracerPid") == gettid()) continue;
        if (!has_exited(tid)) fail_as_refused(tid);
    }
    return seized;
}

void Tracer::serve() {
    reports_.gather();
    // Steps bring in more, which wait for the next round.
    for (size_t left = threads_.size() + 1; left != 0; --left) {
        const auto report = reports_.next();
        if (!report) return;
        try {
            handle(*report);
        } catch (const std::exception&) {
            // The thread is still stopped, and would not be heard from again.
            begin_leaving();
            resume(report->tid, 0);
            throw;
        }
    }
}

void Tracer::handle(Report report) {
    if (report.has_left()) return on_leaving(report.tid);
    if (report.event() == PTRACE_EVENT_EXEC) return on_exec(report.tid);
    if (!threads_.contains(report.tid)) return on_first_stop(report);
    threads_.at(report.tid).is_awaited = false;
    if (report.event() == PTRACE_EVENT_STOP) return on_pause(report);
    if (report.event() != 0) return on_birth(report.tid);
    on_signal(report);
}

void Tracer::on_first_stop(Report report) {
    if (report.event() != PTRACE_EVENT_STOP) return;  // An exec has done away with the thread.
    const pid_t pid = read_process_id(report.tid);
    if (pid == report.tid) {
        foundlings_[pid] = report;
        return;
    }
    const std::shared_ptr<Image> image = find_image(pid);
    if (!image) return;  // The process is being killed.
    threads_[report.tid] = {image};
    on_pause(report);
}

std::shared_ptr<Tracer::Image> Tracer::find_image(pid_t pid) const {
    const auto thread = std::ranges::find_if(
        threads_, [&](const auto& entry) { return entry.second.image->pid == pid; });
    return thread != threads_.end() ? thread->second.image : nullptr;
}

// A new thread's first stop, an interruption, or job control.
void Tracer::on_pause(Report report) {
    const bool is_job_control = report.signal() != SIGTRAP;
    if (is_leaving_ && has_pending_trap(report.tid)) {
        ptrace(PTRACE_CONT, report.tid, nullptr, nullptr);
    } else if (is_job_control && !is_leaving_) {
        ptrace(PTRACE_LISTEN, report.tid, nullptr, nullptr);
    } else {
        if (!is_job_control) undo_interruption(report.tid);
        resume(report.tid, 0);
    }
}

void Tracer::on_birth(pid_t parent) {
    unsigned long message = 0;
    ptrace(PTRACE_GETEVENTMSG, parent, nullptr, &message);
    const auto child = static_cast<pid_t>(message);
    const std::shared_ptr<Image> image = threads_.at(parent).image;
    // A new thread may have been dealt with already, and even have left.
    if (!threads_.contains(child) && status_field(child, "TracerPid") == gettid()) {
        if (read_process_id(child) == image->pid) {
            threads_[child] = {image};
        } else {
            adopt(child, *image);
        }
    }
    resume(parent, 0);
}

// A child of vfork shares its parent's memory. Two tables for the same bytes do no harm.
void Tracer::adopt(pid_t child, const Image& parent) {
    const auto image = std::make_shared<Image>(
        Image{child, Breakpoints(child, parent.breakpoints), parent.trap_action});
    threads_[child] = {image};
    if (is_leaving_) {
        image->breakpoints.lift();
    } else {
        listener_.on_fork(parent.pid, child);
    }
    if (const auto early = foundlings_.extract(child)) reports_.put_back(early.mapped());
}

// Whichever thread called exec now has the process's id, and the others are gone.
void Tracer::on_exec(pid_t pid) {
    absl::erase_if(threads_, [&](const auto& entry) { return entry.second.image->pid == pid; });
    const auto image = std::make_shared<Image>(Image{pid, Breakpoints(pid)});
    threads_[pid] = {image};
    if (!is_leaving_) {
        listener_.on_exec(pid);
        update(*image, pid);
    }
    resume(pid, 0);
}

void Tracer::on_leaving(pid_t tid) {
    foundlings_.erase(tid);
    const auto node = threads_.extract(tid);
    if (node.empty() || node.mapped().image.use_count() != 1) return;
    const Image& image = *node.mapped().image;
    if (!is_leaving_) listener_.on_exit(image.pid);
    // A process that is killed within fork never tells of its child.
    for (const auto& [child, report] : decltype(foundlings_)(foundlings_)) {
        if (!find_image(status_field(child, "PPid"))) adopt(child, image);
    }
}

void Tracer::on_signal(Report report) {
    const pid_t tid = report.tid;
    siginfo_t info{};
    user_regs_struct registers{};
    if (report.signal() == SIGTRAP && ptrace(PTRACE_GETSIGINFO, tid, nullptr, &info) == 0 &&
        ptrace(PTRACE_GETREGS, tid, nullptr, &registers) == 0) {
        const Thread& thread = threads_.at(tid);
        const bool has_moved = thread.after_step != Position(registers.rip, registers.rsp);
        if (thread.image->breakpoints.find(--registers.rip) != nullptr) {
            if (info.si_code == SI_KERNEL) return on_breakpoint(tid, registers);
            // A SIGTRAP that was sent at that very moment has swallowed the breakpoint's.
            if (has_moved) ptrace(PTRACE_SETREGS, tid, nullptr, &registers);
        }
    }
    // Even a signal that it ignores wakes a traced thread.
    undo_interruption(tid);
    resume(tid, report.signal());
}

void Tracer::on_breakpoint(pid_t tid, user_regs_struct registers) {
    Thread& thread = threads_.at(tid);
    Image& image = *thread.image;
    const Position position(registers.rip, registers.rsp);
    const Breakpoints::Breakpoint breakpoint = *image.breakpoints.find(registers.rip);
    // First of all, so that the thread can be let go whatever happens next.
    ptrace(PTRACE_SETREGS, tid, nullptr, &registers);
    if (!is_leaving_ && breakpoint.is_loader) update(image, tid);
    if (!is_leaving_ && breakpoint.is_place && std::erase(thread.postponed, position) == 0 &&
        !listener_.on_hit(image.pid, tid, registers, image.breakpoints.code())) {
        begin_leaving();
    }
    const user_regs_struct at_breakpoint = registers;
    const StepResult step =
        is_leaving_ ? StepResult() : step_over(tid, registers, image.breakpoints, reports_);
    if (step.outcome == StepResult::lost) return;
    // A signal can be passed on only from the stop that it caused.
    if (step.signal == 0 && !image.trap_action.restore(tid, image.breakpoints, reports_)) return;
    if (breakpoint.is_sigaction) image.trap_action.note_call(at_breakpoint, image.breakpoints);
    if (step.outcome == StepResult::postponed) thread.postponed.push_back(position);
    thread.after_step = {registers.rip, registers.rsp};
    resume(tid, step.signal);
}

void Tracer::update(Image& image, pid_t tid) {
    for (const std::string& problem : image.breakpoints.update(tid, finder_, catalog_)) {
        listener_.on_problem(image.pid, problem);
    }
}

void Tracer::resume(pid_t tid, int signal) {
    ptrace(is_leaving_ ? PTRACE_DETACH : PTRACE_CONT, tid, nullptr, static_cast<long>(signal));
    if (is_leaving_) on_leaving(tid);
}

}  // namespace sonde::capture::stacks
