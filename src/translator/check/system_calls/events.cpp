// Calls that wait for descriptors or for other threads.
#include <linux/futex.h>
#include <poll.h>
#include <sys/epoll.h>

#include <cerrno>

#include "translator/check/system_calls/system_call_table.h"

namespace sonde::translator {
namespace {

using namespace rows;

void describe_poll(const Exchange& call) {
    constexpr uint64_t most_entries = 1 << 20;
    const uint64_t count = static_cast<uint32_t>(call[1]);
    if (count > most_entries || call.is_sound(call[0], count * sizeof(pollfd))) return;
    const bool is_answered = call.has_succeeded() || call.result() == -EINTR;
    for (uint64_t at = call[0]; at < call[0] + count * sizeof(pollfd); at += sizeof(pollfd)) {
        call.reads("ufds.fd", at, 4);
        int32_t descriptor = 0;
        if (!read_program(at, descriptor)) return;
        if (descriptor >= 0) call.reads("ufds.events", at + offsetof(pollfd, events), 2);
        call.may_write("ufds.revents", at + offsetof(pollfd, revents), 2);
        if (is_answered) call.wrote(at + offsetof(pollfd, revents), 2);
    }
}

// The bits of a last, partial byte need not all be defined. The kernel writes whole words.
void describe_select(const Exchange& call) {
    constexpr std::array names{"readfds", "writefds", "exceptfds"};
    const int32_t count = call.integer(0);
    for (size_t set = 0; set < names.size() && count > 0; ++set) {
        const uint64_t address = call[set + 1];
        if (address == 0) continue;
        call.reads(names[set], address, count / 8);
        if (count % 8 != 0) call.copies(names[set], address + count / 8, 1);
        if (call.has_succeeded()) call.wrote(address, round_up(count, 64) / 8);
    }
    if (call.number() == SYS_pselect6 && call[5] != 0) {
        call.reads_if_given("sig->ss", program_value<uint64_t>(call[5]), signal_set_bytes);
    }
}

// An event's data is a union that the kernel only hands back.
void describe_epoll_change(const Exchange& call) {
    if (call.integer(1) == EPOLL_CTL_DEL) return;
    call.uses(3, "event", 8);
    call.reads("event", call[3], 4);
    if (call.is_sound(call[3], 4)) call.copies("event", call[3] + 4, 8);
}

// Waking does not read the word, whose block another thread may have freed by then.
void describe_futex(const Exchange& call) {
    constexpr int lock_pi2 = 13;
    const int operation = call.integer(1) & FUTEX_CMD_MASK;
    const auto is_one_of = [&](auto... operations) { return ((operation == operations) || ...); };
    const bool waits = is_one_of(FUTEX_WAIT, FUTEX_WAIT_BITSET, FUTEX_WAIT_REQUEUE_PI);
    const bool locks = is_one_of(FUTEX_LOCK_PI, lock_pi2);
    const bool compares = is_one_of(FUTEX_CMP_REQUEUE, FUTEX_CMP_REQUEUE_PI);
    const bool has_two_counts = compares || is_one_of(FUTEX_REQUEUE, FUTEX_WAKE_OP);
    const bool only_owns = is_one_of(FUTEX_TRYLOCK_PI, FUTEX_UNLOCK_PI);
    if (!locks && !only_owns) call.uses(2, "val");
    if (waits || locks) {
        call.uses(3, "utime", 8);
        call.reads_if_given("timeout", call[3], time_bytes);
    }
    if (has_two_counts) call.uses(3, "utime");
    if (has_two_counts || operation == FUTEX_WAIT_REQUEUE_PI) call.uses(4, "uaddr2", 8);
    if (compares || is_one_of(FUTEX_WAKE_OP, FUTEX_WAIT_BITSET, FUTEX_WAKE_BITSET)) {
        call.uses(5, "val3");
    }
    if (waits || locks || compares || only_owns) call.reads("futex", call[0], 4);
    if (operation == FUTEX_WAKE_OP) call.writes("futex2", call[4], 4);
}

constexpr uint32_t event_bytes = sizeof(epoll_event);
constexpr uint32_t waiter_bytes = 24;

// clang-format off
constexpr CallRule rules[] = {
    {SYS_poll, "poll", {i64("ufds"), i32("nfds"), i32("timeout")}, describe_poll},
    {SYS_ppoll, "ppoll",
     {i64("ufds"), i32("nfds"), in_out("tsp", time_bytes).or_null(),
      in("sigmask", signal_set_bytes).or_null()}, describe_poll},
    {SYS_select, "select",
     {i32("n"), i64("readfds"), i64("writefds"), i64("exceptfds"),
      in_out("timeout", time_bytes).or_null()}, describe_select},
    {SYS_pselect6, "pselect6",
     {i32("n"), i64("readfds"), i64("writefds"), i64("exceptfds"),
      in_out("timeout", time_bytes).or_null(), in("sig", 16).or_null()}, describe_select},
    {SYS_epoll_create, "epoll_create", {i32("size")}},
    {SYS_epoll_create1, "epoll_create1", {i32("flags")}},
    {SYS_epoll_ctl, "epoll_ctl", {fd("epfd"), i32("op"), fd()}, describe_epoll_change},
    {SYS_epoll_wait, "epoll_wait",
     {fd("epfd"), filled("events", by(2, event_bytes)), i32("maxevents"), i32("timeout")}},
    {SYS_epoll_pwait, "epoll_pwait",
     {fd("epfd"), filled("events", by(2, event_bytes)), i32("maxevents"), i32("timeout"),
      in("sigmask", signal_set_bytes).or_null()}},
    {SYS_epoll_pwait2, "epoll_pwait2",
     {fd("epfd"), filled("events", by(2, event_bytes)), i32("maxevents"),
      in("timeout", time_bytes).or_null(), in("sigmask", signal_set_bytes).or_null()}},
    {SYS_eventfd, "sys_eventfd", {i32("count")}},
    {SYS_eventfd2, "sys_eventfd2", {i32("count"), i32("flags")}},
    {SYS_inotify_init, "inotify_init", {}},
    {SYS_inotify_init1, "inotify_init", {i32("flag")}},
    {SYS_inotify_add_watch, "inotify_add_watch", {fd(), text("path"), i32("mask")}},
    {SYS_inotify_rm_watch, "inotify_rm_watch", {fd(), i32("wd")}},
    {SYS_fanotify_init, "fanotify_init", {i32("flags"), i32("event_f_flags")}},
    {SYS_fanotify_mark, "fanotify_mark",
     {fd("fanotify_fd"), i32("flags"), i64("mask"), i32("dfd"), text("path").or_null()}},

    {SYS_futex, "futex", {i64("futex"), i32("op")}, describe_futex},
    {SYS_futex_waitv, "futex_waitv",
     {in("waiters", by(1, waiter_bytes)), i32("nr_futexes"), i32("flags"),
      in("timeout", time_bytes).or_null()}},
    {454, "futex_wake", {i64("uaddr"), i32("mask"), i32("nr"), i32("flags")}},
    {455, "futex_wait",
     {in("uaddr", 4), i32("val"), i32("mask"), i32("flags"), in("timeout", time_bytes).or_null()}},
    {456, "futex_requeue",
     {in("waiters", 2 * waiter_bytes), i32("flags"), i32("nr_wake"), i32("nr_requeue")}},
    {SYS_set_robust_list, "set_robust_list", {i64("head"), i64("len")}},
    {SYS_get_robust_list, "get_robust_list", {i32("pid"), out("head_ptr", 8), out("len_ptr", 8)}},
    {SYS_membarrier, "membarrier", {i32("flags")}},
};
// clang-format on

}  // namespace

std::span<const CallRule> event_calls() { return rules; }

}  // namespace sonde::translator
