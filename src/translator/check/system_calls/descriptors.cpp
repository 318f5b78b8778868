#include "translator/check/system_calls/descriptors.h"

#include <asm/ioctls.h>
#include <fcntl.h>
#include <linux/bpf.h>
#include <linux/sched.h>
#include <sys/socket.h>

#include <algorithm>

#include "translator/check/errors.h"
#include "translator/check/stacks.h"
#include "translator/check/system_calls/system_call_exchange.h"

namespace sonde::translator {

Lock descriptors_lock;

namespace {

// Both are 0 for one that has not been seen. One that was inherited has no `opened`.
struct History {
    wire::StackNumber opened;
    wire::StackNumber closed;
    bool is_open() const { return opened != 0 && closed == 0; }
};

Map<History> histories;  // By the number plus 1.
uint64_t end_of_numbers;

// A child of vfork shares this memory, but has its own descriptors.
bool shares_descriptors(const Thread& thread) { return !thread.is_freed_by_parent; }

bool is_open(int number) { return !is_error(wire::system_call(SYS_fcntl, number, F_GETFD)); }

void note_opened(Thread& thread, int number) {
    if (number < 0) return;
    const wire::StackNumber stack = current_stack(thread);
    const Locked locked(descriptors_lock);
    histories.at(number + uint64_t{1}) = {stack, 0};
    end_of_numbers = std::max(end_of_numbers, number + uint64_t{1});
}

void note_opened_at(Thread& thread, uint64_t address, uint64_t count) {
    int number = 0;
    for (uint64_t i = 0; i < count && read_program(address + i * sizeof number, number); ++i) {
        note_opened(thread, number);
    }
}

void note_closed_inheritance(Thread& thread, uint32_t number) {
    const wire::StackNumber stack = current_stack(thread);
    const Locked locked(descriptors_lock);
    History& history = histories.at(number + uint64_t{1});
    if (history.opened == 0) history.closed = stack;
}

void note_received(Thread& thread, uint64_t message) {
    constexpr int pidfd_type = 4;  // SCM_PIDFD
    const auto header = program_value<msghdr>(message);
    const uint64_t start = address_of(header.msg_control);
    cmsghdr head{};
    for (uint64_t at = 0; at + sizeof head <= header.msg_controllen &&
                          read_program(start + at, head) && head.cmsg_len >= sizeof head;
         at += round_up(head.cmsg_len, 8)) {
        if (head.cmsg_len > header.msg_controllen - at) return;
        if (head.cmsg_level == SOL_SOCKET &&
            (head.cmsg_type == SCM_RIGHTS || head.cmsg_type == pidfd_type)) {
            note_opened_at(thread, start + at + sizeof head, (head.cmsg_len - sizeof head) / 4);
        }
    }
}

constexpr std::array opening_bpf_commands{
    BPF_MAP_CREATE,       BPF_PROG_LOAD,   BPF_OBJ_GET,          BPF_PROG_GET_FD_BY_ID,
    BPF_MAP_GET_FD_BY_ID, BPF_BTF_LOAD,    BPF_BTF_GET_FD_BY_ID, BPF_RAW_TRACEPOINT_OPEN,
    BPF_LINK_CREATE,      BPF_ITER_CREATE, BPF_LINK_GET_FD_BY_ID};

bool returns_descriptor(const SystemCall& call) {
    constexpr int open_tree_attr = 467;
    constexpr uint64_t makes_listener = 8;  // SECCOMP_FILTER_FLAG_NEW_LISTENER
    const auto first = static_cast<int>(call.arguments[0]);
    const auto second = static_cast<int>(call.arguments[1]);
    switch (static_cast<int>(call.number)) {
        // clang-format off
        case SYS_open: case SYS_openat: case SYS_openat2: case SYS_creat:
        case SYS_open_by_handle_at: case SYS_dup: case SYS_dup3: case SYS_socket: case SYS_accept:
        case SYS_accept4: case SYS_epoll_create: case SYS_epoll_create1: case SYS_eventfd:
        case SYS_eventfd2: case SYS_timerfd_create: case SYS_inotify_init: case SYS_inotify_init1:
        case SYS_fanotify_init: case SYS_memfd_create: case SYS_memfd_secret: case SYS_mq_open:
        case SYS_userfaultfd: case SYS_perf_event_open: case SYS_io_uring_setup:
        case SYS_pidfd_open: case SYS_pidfd_getfd: case SYS_open_tree: case open_tree_attr:
        case SYS_fsopen: case SYS_fsmount: case SYS_fspick:
            // clang-format on
            return true;
        case SYS_dup2:
            return first != second;
        case SYS_fcntl:
            return second == F_DUPFD || second == F_DUPFD_CLOEXEC;
        case SYS_ioctl:
            return second == TIOCGPTPEER;
        case SYS_signalfd:
        case SYS_signalfd4:
            return first == -1;
        case SYS_seccomp:
            return first == 1 && (second & makes_listener) != 0;
        case SYS_landlock_create_ruleset:
            return call.arguments[2] == 0;
        case SYS_bpf:
            return std::ranges::count(opening_bpf_commands, first) != 0;
        default:
            return false;
    }
}

}  // namespace

void note_closing(Thread& thread, const SystemCall& call) {
    constexpr uint64_t only_on_exec = 4;  // CLOSE_RANGE_CLOEXEC
    const bool is_range = call.number == SYS_close_range && (call.arguments[2] & only_on_exec) == 0;
    if ((call.number != SYS_close && !is_range) || !shares_descriptors(thread)) return;
    const uint64_t first = static_cast<uint32_t>(call.arguments[0]);
    const uint64_t last = is_range ? static_cast<uint32_t>(call.arguments[1]) : first;
    const wire::StackNumber stack = current_stack(thread);
    const Locked locked(descriptors_lock);
    for (uint64_t number = first; number <= last && number < end_of_numbers; ++number) {
        if (histories.get(number + 1).is_open()) histories.at(number + 1).closed = stack;
    }
}

void note_descriptors(Thread& thread, const SystemCall& call, long result) {
    if (is_error(result) || !shares_descriptors(thread)) return;
    if (returns_descriptor(call)) return note_opened(thread, static_cast<int>(result));
    const auto& arguments = call.arguments;
    switch (static_cast<int>(call.number)) {
        case SYS_close:
            return note_closed_inheritance(thread, arguments[0]);
        case SYS_pipe:
        case SYS_pipe2:
            return note_opened_at(thread, arguments[0], 2);
        case SYS_socketpair:
            return note_opened_at(thread, arguments[3], 2);
        case SYS_recvmsg:
            return note_received(thread, arguments[1]);
        case SYS_recvmmsg:
            for (long i = 0; i < result; ++i) {
                note_received(thread, arguments[1] + i * sizeof(mmsghdr));
            }
            return;
        case SYS_clone:
            if (result == 0 || (arguments[0] & CLONE_PIDFD) == 0) return;
            return note_opened_at(thread, arguments[2], 1);
        case SYS_clone3:
            if (result == 0 || (program_value<uint64_t>(arguments[0]) & CLONE_PIDFD) == 0) return;
            return note_opened_at(thread, program_value<uint64_t>(arguments[0] + 8), 1);
        default:
            return;
    }
}

// Programs ask with fcntl whether a descriptor is open, and close all that might be.
void check_refused_descriptor(Thread& thread, const SystemCall& call, int number) {
    const auto command = static_cast<int>(call.arguments[1]);
    const bool is_question = call.number == SYS_fcntl && (command == F_GETFD || command == F_GETFL);
    if (is_question || !shares_descriptors(thread) || is_open(number)) return;
    History history{};
    if (number >= 0) {
        const Locked locked(descriptors_lock);
        history = histories.get(number + uint64_t{1});
    }
    if (number >= 0 && history.closed == 0) return;
    const wire::Whereabouts whereabouts{.allocated = history.opened, .freed = history.closed};
    const bool is_closed_twice = call.number == SYS_close && number >= 0;
    report(thread,
           {.fault = is_closed_twice ? wire::Fault::closed_twice : wire::Fault::invalid_descriptor,
            .size = static_cast<uint64_t>(int64_t{number}),
            .whereabouts = &whereabouts});
}

void list_descriptors(Table<wire::OpenDescriptor>& descriptors) {
    for (uint64_t key = 1; key <= end_of_numbers && descriptors.room() > 0; ++key) {
        const History history = histories.get(key);
        const auto number = static_cast<int>(key - 1);
        if (history.is_open() && is_open(number)) descriptors.add({number, history.opened});
    }
}

}  // namespace sonde::translator
