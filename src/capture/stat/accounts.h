// What the kernel keeps on every process without being asked: rusage and /proc. It stands in for
// the perf events that a user may not open.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <span>

namespace sonde::capture {

struct Account {
    int64_t user_time = 0;  // Nanoseconds.
    int64_t system_time = 0;
    int64_t minor_faults = 0;
    int64_t major_faults = 0;
    int64_t switches = 0;
    int64_t migrations = 0;

    bool operator==(const Account&) const = default;
};

Account operator+(Account left, const Account& right);
// Stops at zero: /proc rounds times down to its tick.
Account operator-(Account left, const Account& right);

// The account of one run, and how far it can be trusted.
struct AccountStatement {
    Account account;
    bool has_migrations = false;
    // /proc has switches and migrations only for the threads that are still there.
    bool may_miss_threads = false;
    bool may_miss_end = false;  // The process was gone before the last look.
};

// Sonde's children that have been reaped, and these processes that have not.
AccountStatement read_launched(std::span<const pid_t> unreaped);

// Follows a running process, and the children that it starts from now on.
class AccountWatch {
public:
    explicit AccountWatch(pid_t pid);

    void look();
    AccountStatement statement() const;

private:
    struct Span {
        Account first;
        Account last;
    };

    Account look_at_children();
    void look_at_threads(pid_t pid);

    pid_t pid_;
    Span own_;
    Account reaped_at_start_;
    Account children_;
    // The children from before. Reaping one adds its whole life to its parent's account.
    absl::flat_hash_map<pid_t, Account> elders_;
    absl::flat_hash_map<pid_t, Span> threads_;
    Account ended_threads_;
    bool has_migrations_ = false;
    bool is_gone_ = false;
};

}  // namespace sonde::capture
