#include "capture/stat/accounts.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/descriptor.h"
#include "capture/clock.h"
#include "capture/process/proc.h"

namespace sonde::capture {
namespace {

constexpr std::array account_fields = {&Account::user_time,    &Account::system_time,
                                       &Account::minor_faults, &Account::major_faults,
                                       &Account::switches,     &Account::migrations};

// Times and faults. They include the threads that have ended.
struct ProcessAccount {
    Account own;
    Account reaped;  // Its children's.

    Account both() const { return own + reaped; }
};

std::optional<ProcessAccount> read_process_account(pid_t pid) {
    const std::optional<TaskStat> stat = read_process_stat(pid);
    if (!stat) return std::nullopt;
    return ProcessAccount{
        .own = {stat->user_time, stat->system_time, static_cast<int64_t>(stat->minor_faults),
                static_cast<int64_t>(stat->major_faults)},
        .reaped = {stat->reaped_user_time, stat->reaped_system_time,
                   static_cast<int64_t>(stat->reaped_minor_faults),
                   static_cast<int64_t>(stat->reaped_major_faults)}};
}

// Not every kernel has this file.
std::optional<uint64_t> read_migrations(pid_t pid, pid_t tid) {
    return field_number(base::read_file(task_path(pid, tid, "sched")).value_or(""),
                        "se.nr_migrations");
}

// Switches and migrations.
std::optional<Account> read_thread_account(pid_t pid, pid_t tid) {
    const std::optional<uint64_t> migrations = read_migrations(pid, tid);
    const std::string status = read_status(tid);
    const auto voluntary = field_number(status, "voluntary_ctxt_switches");
    const auto forced = field_number(status, "nonvoluntary_ctxt_switches");
    if (!voluntary || !forced) return std::nullopt;
    return Account{.switches = static_cast<int64_t>(*voluntary + *forced),
                   .migrations = static_cast<int64_t>(migrations.value_or(0))};
}

int64_t nanoseconds_of(timeval time) { return time.tv_sec * second + time.tv_usec * 1000; }

}  // namespace

Account operator+(Account left, const Account& right) {
    for (const auto field : account_fields) left.*field += right.*field;
    return left;
}

Account operator-(Account left, const Account& right) {
    for (const auto field : account_fields) left.*field -= std::min(left.*field, right.*field);
    return left;
}

AccountStatement read_launched(std::span<const pid_t> unreaped) {
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    Account account{.user_time = nanoseconds_of(usage.ru_utime),
                    .system_time = nanoseconds_of(usage.ru_stime),
                    .minor_faults = usage.ru_minflt,
                    .major_faults = usage.ru_majflt,
                    .switches = usage.ru_nvcsw + usage.ru_nivcsw};
    for (const pid_t pid : unreaped) {
        account = account + read_process_account(pid).value_or(ProcessAccount()).both();
        for (const pid_t tid : read_threads(pid))
            account = account + read_thread_account(pid, tid).value_or(Account());
    }
    return {.account = account, .may_miss_threads = !unreaped.empty()};
}

AccountWatch::AccountWatch(pid_t pid)
    : pid_(pid), has_migrations_(read_migrations(pid, pid).has_value()) {
    for (const pid_t child : read_children(pid))
        elders_[child] = read_process_account(child).value_or(ProcessAccount()).both();
    look_at_threads(pid);
    for (auto& [tid, thread] : threads_) thread.first = thread.last;
    const ProcessAccount process = read_process_account(pid).value_or(ProcessAccount());
    own_ = {process.own, process.own};
    reaped_at_start_ = process.reaped;
}

// A parent is read before its children, so one that is reaped meanwhile is not counted twice.
void AccountWatch::look() {
    const std::optional<ProcessAccount> process = read_process_account(pid_);
    is_gone_ = !process;
    if (!process) return;
    own_.last = process->own;
    look_at_threads(pid_);
    Account reaped = process->reaped - reaped_at_start_;
    for (auto& [child, account] : elders_) {
        if (const auto elder = read_process_account(child)) {
            account = elder->both();
        } else {
            reaped = reaped - account;
        }
    }
    // The most that was seen: an orphan takes its account with it.
    children_ = children_ + (reaped + look_at_children() - children_);
    absl::erase_if(threads_, [&](const auto& entry) {
        const auto& [tid, thread] = entry;
        if (access(proc_path(tid, "").c_str(), F_OK) == 0) return false;
        ended_threads_ = ended_threads_ + (thread.last - thread.first);
        return true;
    });
}

Account AccountWatch::look_at_children() {
    std::vector<pid_t> children = read_children(pid_);
    std::erase_if(children, [&](pid_t child) { return elders_.contains(child); });
    Account sum;
    for (const pid_t pid : read_descendants(std::move(children))) {
        sum = sum + read_process_account(pid).value_or(ProcessAccount()).both();
        look_at_threads(pid);
    }
    return sum;
}

void AccountWatch::look_at_threads(pid_t pid) {
    for (const pid_t tid : read_threads(pid)) {
        if (const auto account = read_thread_account(pid, tid)) threads_[tid].last = *account;
    }
}

AccountStatement AccountWatch::statement() const {
    Account account = own_.last - own_.first + children_ + ended_threads_;
    for (const auto& [tid, thread] : threads_) account = account + (thread.last - thread.first);
    return {.account = account,
            .has_migrations = has_migrations_,
            .may_miss_threads = true,
            .may_miss_end = is_gone_};
}

}  // namespace sonde::capture
