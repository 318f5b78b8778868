#include "capture/processes.h"

#include "capture/clock.h"
#include "capture/process/proc.h"

namespace sonde::capture {

using profile::Ending;
using profile::Time;

ProcessPointer ProcessTable::find(pid_t pid) const {
    const auto found = running_.find(pid);
    return found != running_.end() ? found->second : nullptr;
}

ProcessPointer ProcessTable::find_or_add(pid_t pid, Time time) {
    if (ProcessPointer process = find(pid)) return process;
    ProcessPointer process = begin(pid, nullptr, time);
    describe(*process);
    return process;
}

std::vector<ProcessPointer> ProcessTable::running() const {
    std::vector<ProcessPointer> processes;
    for (const auto& [pid, process] : running_) processes.push_back(process);
    std::ranges::sort(processes, {}, &Process::pid);
    return processes;
}

void ProcessTable::on_fork(pid_t parent_pid, pid_t parent_tid, pid_t pid, pid_t tid, Time time) {
    const ProcessPointer parent = find(parent_pid);
    std::string name;
    if (parent) name = parent->threads[parent_tid].name;
    if (pid != tid) {
        // A thread that had this id before keeps its own row.
        const ProcessPointer process = find_or_add(pid, time);
        forget_thread(*process, tid);
        process->threads[tid] = {name};
        process->running.insert(tid);
        return;
    }
    end(pid, Ending::exit, time);
    const ProcessPointer child = begin(pid, parent, time);
    child->is_fork = true;
    child->threads[tid] = {name};
    if (!parent) return;
    child->row.name = parent->row.name;
    child->row.command = parent->row.command;
    child->row.heap_seen = parent->row.heap_seen;
    child->has_agent = parent->has_agent;
    child->code = parent->code;
}

ProcessPointer ProcessTable::on_exec(pid_t pid, std::string name, Time time) {
    const ProcessPointer old = find(pid);
    ProcessPointer process;
    if (old && old->is_fork && !old->id) {
        process = begin(pid, nullptr, old->row.start);
        process->row.parent = old->row.parent;
    } else {
        end(pid, Ending::exec, time);
        process = begin(pid, old, time);
    }
    process->row.name = name;
    process->threads[pid] = {std::move(name)};
    // The process may have gone on to another program, or still be within exec.
    if (const auto stat = read_task_stat(pid, pid); stat && stat->name == process->row.name) {
        process->row.command = read_command(pid);
    }
    id_of(*process);
    return process;
}

void ProcessTable::on_rename(pid_t pid, pid_t tid, std::string name) {
    if (const ProcessPointer process = find(pid)) rename(*process, tid, std::move(name));
}

void ProcessTable::on_exit(pid_t pid, pid_t tid, Time time) {
    const ProcessPointer process = find(pid);
    if (process && process->running.erase(tid) != 0 && process->running.empty()) {
        end(pid, Ending::exit, time);
    }
}

ProcessPointer ProcessTable::on_hello(pid_t pid, pid_t parent_pid, bool is_fork, Time time,
                                      bool tracks_heap) {
    ProcessPointer process = find(pid);
    if (!process || process->has_said_hello || process->is_fork != is_fork) {
        const ProcessPointer parent = process && !is_fork ? process : find(parent_pid);
        end(pid, is_fork ? Ending::exit : Ending::exec, time);
        process = begin(pid, parent, time);
        process->is_fork = is_fork;
    }
    process->has_said_hello = process->has_agent = true;
    process->row.heap_seen = tracks_heap;
    describe(*process);
    update(*process);
    return process;
}

void ProcessTable::poll(Time time) {
    for (const ProcessPointer& process : running()) {
        if (!is_running(process->pid())) {
            end(process->pid(), Ending::exit, time);
            continue;
        }
        for (const pid_t tid : read_threads(process->pid())) {
            if (!process->threads.contains(tid)) continue;
            if (auto stat = read_task_stat(process->pid(), tid)) {
                rename(*process, tid, std::move(stat->name));
            }
        }
    }
}

void ProcessTable::end(pid_t pid, Ending ending, Time time) {
    const auto node = running_.extract(pid);
    if (node.empty()) return;
    Process& process = *node.mapped();
    process.row.ending = process.execs_begun > 0 ? Ending::exec : ending;
    process.row.end = std::max(time, process.row.start);
    update(process);
    on_end_(process);
    ended_.emplace_back(node.mapped(), id_of(process));
}

void ProcessTable::forget_ended(Time now) {
    std::erase_if(ended_, [&](const auto& entry) {
        const bool is_spent = entry.first.expired();
        if (is_spent) journal_.batch().spent_processes.push_back(entry.second);
        return is_spent;
    });
    for (const auto& [pid, process] : running_) forget_ended_threads(*process, now);
}

// A thread must be missing twice, since its last samples and events are read after it has gone.
void ProcessTable::forget_ended_threads(Process& process, Time now) {
    constexpr size_t most_spare = 256;
    if (process.threads.size() <= 2 * process.threads_alive + most_spare) return;
    if (now - process.threads_swept_at < second) return;
    const std::vector<pid_t> listed = read_threads(process.pid());
    const absl::flat_hash_set<pid_t> alive(listed.begin(), listed.end());
    process.threads_swept_at = now;
    process.threads_alive = alive.size();
    std::vector<pid_t> gone;
    for (auto& [tid, thread] : process.threads) {
        const bool is_missing = !alive.contains(tid);
        if (std::exchange(thread.was_missing, is_missing) && is_missing) gone.push_back(tid);
    }
    for (const pid_t tid : gone) forget_thread(process, tid);
}

void ProcessTable::forget_thread(Process& process, pid_t tid) {
    const auto node = process.threads.extract(tid);
    if (node.empty()) return;
    if (const auto id = node.mapped().id) journal_.batch().spent_threads.push_back(*id);
}

profile::ProcessId ProcessTable::id_of(Process& process) {
    if (!process.id) update(process);
    return process.id.value();
}

profile::ThreadId ProcessTable::thread_id(Process& process, pid_t tid) {
    Process::Thread& thread = process.threads[tid];
    if (thread.id) return *thread.id;
    if (thread.name.empty()) {
        const auto stat = read_task_stat(process.pid(), tid);
        thread.name = stat ? stat->name : process.row.name;
    }
    thread.id = take_id<profile::ThreadId>(thread_count_, "threads");
    const profile::Thread row{id_of(process), static_cast<uint32_t>(tid), thread.name};
    journal_.batch().threads.emplace_back(*thread.id, row);
    return *thread.id;
}

ProcessPointer ProcessTable::begin(pid_t pid, const ProcessPointer& parent, Time time) {
    auto process = std::make_shared<Process>();
    process->row.pid = pid;
    process->row.start = time;
    if (parent) process->row.parent = id_of(*parent);
    if (parent && parent->pid() == pid) {
        process->usage = {.baseline = parent->usage.totals,
                          .totals = parent->usage.totals,
                          .by_thread = parent->usage.by_thread};
    }
    process->running.insert(pid);
    return running_[pid] = process;
}

void ProcessTable::describe(Process& process) {
    const pid_t pid = process.pid();
    if (const auto stat = read_task_stat(pid, pid); stat && process.row.name.empty()) {
        process.row.name = stat->name;
    }
    if (auto command = read_command(pid); !command.empty())
        process.row.command = std::move(command);
}

void ProcessTable::update(Process& process) {
    if (!process.id) process.id = take_id<profile::ProcessId>(process_count_, "processes");
    journal_.batch().processes.emplace_back(*process.id, process.row);
}

void ProcessTable::rename(Process& process, pid_t tid, std::string name) {
    Process::Thread& thread = process.threads[tid];
    if (thread.name == name) return;
    thread.name = std::move(name);
    if (!thread.id) return;
    const profile::Thread row{id_of(process), static_cast<uint32_t>(tid), thread.name};
    journal_.batch().threads.emplace_back(*thread.id, row);
}

}  // namespace sonde::capture
