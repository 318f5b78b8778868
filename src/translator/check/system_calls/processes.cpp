// Calls on processes: their lives, identities, limits and scheduling.
#include <asm/prctl.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include <algorithm>

#include "translator/check/system_calls/system_call_table.h"

namespace sonde::translator {
namespace {

using namespace rows;

// The words are defined beforehand, so that a child's copy of the shadow has them too.
void writes_task_number(const Exchange& call, Label label, uint64_t address) {
    call.may_write(label, address, 4);
    call.will_write(address, 4);
}

void describe_clone(const Exchange& call) {
    const uint64_t flags = call[0];
    if ((flags & (CLONE_PARENT_SETTID | CLONE_PIDFD)) != 0) {
        call.uses(2, "parent_tidptr", 8);
        writes_task_number(call, "parent_tidptr", call[2]);
    }
    if ((flags & (CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID)) != 0) {
        call.uses(3, "child_tidptr", 8);
        if (call[3] != 0) writes_task_number(call, "child_tidptr", call[3]);
    }
    if ((flags & CLONE_SETTLS) != 0) call.uses(4, "tlsinfo", 8);
}

void describe_clone3(const Exchange& call) {
    clone_args task{};
    if (call[1] < CLONE_ARGS_SIZE_VER0 ||
        !copy_guarded(&task, reinterpret_cast<const void*>(call[0]), CLONE_ARGS_SIZE_VER0)) {
        return;
    }
    call.reads("cl_args->flags", call[0], 8);
    if ((task.flags & CLONE_PIDFD) != 0) writes_task_number(call, "cl_args->pidfd", task.pidfd);
    if ((task.flags & CLONE_PARENT_SETTID) != 0) {
        writes_task_number(call, "cl_args->parent_tid", task.parent_tid);
    }
    if ((task.flags & (CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID)) != 0 && task.child_tid != 0) {
        writes_task_number(call, "cl_args->child_tid", task.child_tid);
    }
}

void reads_texts(const Exchange& call, Label list, Label item, uint64_t address) {
    for (; address != 0 && !call.is_over(); address += 8) {
        call.reads(list, address, 8);
        const auto text_address = program_value<uint64_t>(address);
        if (text_address == 0) return;
        call.reads_text(item, text_address);
    }
}

template <size_t place>
void describe_exec(const Exchange& call) {
    reads_texts(call, "argv", "argv[i]", call[place]);
    reads_texts(call, "envp", "envp[i]", call[place + 1]);
}

void describe_arch_prctl(const Exchange& call) {
    constexpr int get_supported_features = 0x1021;
    constexpr int get_permitted_features = 0x1022;
    constexpr int get_shadow_stack_status = 0x5005;
    switch (call.integer(0)) {
        case ARCH_SET_FS:
        case ARCH_SET_GS:
            return call.uses(1, "arg2", 8);
        case ARCH_GET_FS:
        case ARCH_GET_GS:
        case get_supported_features:
        case get_permitted_features:
        case get_shadow_stack_status:
            return call.writes("addr", call[1], 8);
        default:
            return call.wrote_somewhere(call[1]);
    }
}

void reads_filter(const Exchange& call, Label label, uint64_t address) {
    if (address == 0) return;  // Programs learn in this way whether there are filters.
    const auto program = program_value<sock_fprog>(address);
    call.copies(label, address, sizeof program);
    call.reads(label, address_of(program.filter), program.len * sizeof(sock_filter));
}

void describe_prctl(const Exchange& call) {
    constexpr uint64_t name_bytes = 16;
    constexpr int get_auxiliary_vector = 0x41555856;
    switch (call.integer(0)) {
        case PR_SET_NAME:
            call.uses(1, "name", 8);
            return call.reads_text("set-name", call[1], name_bytes - 1);
        case PR_GET_NAME:
            call.uses(1, "name", 8);
            return call.writes("get-name", call[1], name_bytes);
        case PR_SET_PDEATHSIG:
            return call.uses(1, "signal");
        case PR_GET_PDEATHSIG:
            return call.writes("get-death-signal", call[1], 4);
        case PR_GET_CHILD_SUBREAPER:
        case PR_GET_TSC:
            return call.writes("arg2", call[1], 4);
        case PR_GET_TID_ADDRESS:
            return call.writes("arg2", call[1], 8);
        case PR_SET_DUMPABLE:
            return call.uses(1, "dump");
        case PR_SET_KEEPCAPS:
            return call.uses(1, "keepcaps");
        case PR_CAPBSET_READ:
        case PR_CAPBSET_DROP:
            return call.uses(1, "capability");
        case PR_SET_CHILD_SUBREAPER:
        case PR_SET_NO_NEW_PRIVS:
        case PR_SET_TIMERSLACK:
        case PR_SET_THP_DISABLE:
            return call.uses(1, "arg2");
        case PR_SET_SECCOMP:
            call.uses(1, "mode");
            if (call.integer(1) != SECCOMP_MODE_FILTER) return;
            return reads_filter(call, "PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter", call[2]);
        case get_auxiliary_vector:
            call.may_write("arg2", call[1], call[2]);
            return call.wrote(call[1], std::min<uint64_t>(call[2], std::max(call.result(), 0L)));
        case PR_GET_DUMPABLE:
        case PR_GET_KEEPCAPS:
        case PR_GET_SECCOMP:
        case PR_GET_NO_NEW_PRIVS:
        case PR_GET_TIMERSLACK:
        case PR_GET_THP_DISABLE:
        case PR_SET_VMA:
            return;
        default:
            return describe_unknown_outputs(call);
    }
}

void describe_seccomp(const Exchange& call) {
    if (call.integer(0) == SECCOMP_SET_MODE_FILTER) return reads_filter(call, "uargs", call[2]);
    call.wrote_somewhere(call[2]);
}

// A version that the kernel does not know only asks for the one that it does.
void describe_capabilities(const Exchange& call) {
    const auto version = program_value<uint32_t>(call[0]);
    const bool is_wide =
        version == _LINUX_CAPABILITY_VERSION_2 || version == _LINUX_CAPABILITY_VERSION_3;
    call.reads("header", call[0], 4);
    if (call[1] == 0 || (!is_wide && version != _LINUX_CAPABILITY_VERSION_1)) return;
    call.reads("header", call[0] + 4, 4);
    const uint64_t size = (is_wide ? 2 : 1) * sizeof(__user_cap_data_struct);
    if (call.number() == SYS_capget) return call.writes("data", call[1], size);
    call.reads("data", call[1], size);
}

void describe_attributes(const Exchange& call) {
    constexpr uint32_t first_size = 48;
    call.reads("attr->size", call[1], 4);
    call.copies("attr", call[1], std::max(program_value<uint32_t>(call[1]), first_size));
}

constexpr uint32_t limit_bytes = 16;

// clang-format off
constexpr CallRule rules[] = {
    {SYS_fork, "fork", {}},
    {SYS_vfork, "vfork", {}},
    {SYS_clone, "clone", {i32("flags"), i64("child_stack")}, describe_clone},
    {SYS_clone3, "clone3", {padded("cl_args", by(1)).or_null(), i64("size")}, describe_clone3},
    {SYS_execve, "execve", {text("filename"), i64("argv"), i64("envp")}, describe_exec<1>},
    {SYS_execveat, "execveat", {i32("fd"), text("filename"), i64("argv"), i64("envp"), i32("flags")},
     describe_exec<2>},
    {SYS_exit, "exit", {i32("status")}},
    {SYS_exit_group, "exit_group", {i32("status")}},
    {SYS_wait4, "wait4",
     {i32("pid"), out("status", 4, Written::if_positive).or_null(), i32("options"),
      out("rusage", usage_bytes, Written::if_positive).or_null()}},
    {SYS_waitid, "waitid",
     {i32("which"), i32("pid"), out("infop", signal_info_bytes).or_null(), i32("options"),
      out("ru", usage_bytes).or_null()}},
    {SYS_pidfd_open, "pidfd_open", {i32("pid"), i32("flags")}},
    {SYS_pidfd_getfd, "pidfd_getfd", {fd("pidfd"), i32("targetfd"), i32("flags")}},
    {SYS_set_tid_address, "set_tid_address", {i64("tidptr")}},
    {SYS_rseq, "rseq", {i64("rseq"), i32("rseq_len"), i32("flags"), i32("sig")}},
    {SYS_restart_syscall, "restart_syscall", {}},
    {SYS_unshare, "unshare", {i32("flags")}},
    {SYS_setns, "setns", {fd(), i32("nstype")}},
    {SYS_kcmp, "kcmp", {i32("pid1"), i32("pid2"), i32("type")}},
    {SYS_personality, "personality", {i32("persona")}},
    {SYS_arch_prctl, "arch_prctl", {i32("option")}, describe_arch_prctl},
    {SYS_prctl, "prctl", {i32("option")}, describe_prctl},
    {SYS_seccomp, "seccomp", {i32("op"), i32("flags"), i64("uargs")}, describe_seccomp},

    {SYS_getpid, "getpid", {}},
    {SYS_getppid, "getppid", {}},
    {SYS_gettid, "gettid", {}},
    {SYS_getpgrp, "getpgrp", {}},
    {SYS_getpgid, "getpgid", {i32("pid")}},
    {SYS_setpgid, "setpgid", {i32("pid"), i32("pgid")}},
    {SYS_getsid, "getsid", {i32("pid")}},
    {SYS_setsid, "setsid", {}},
    {SYS_getuid, "getuid", {}},
    {SYS_geteuid, "geteuid", {}},
    {SYS_getgid, "getgid", {}},
    {SYS_getegid, "getegid", {}},
    {SYS_setuid, "setuid", {i32("uid")}},
    {SYS_setgid, "setgid", {i32("gid")}},
    {SYS_setfsuid, "setfsuid", {i32("uid")}},
    {SYS_setfsgid, "setfsgid", {i32("gid")}},
    {SYS_setreuid, "setreuid", {i32("ruid"), i32("euid")}},
    {SYS_setregid, "setregid", {i32("rgid"), i32("egid")}},
    {SYS_setresuid, "setresuid", {i32("ruid"), i32("euid"), i32("suid")}},
    {SYS_setresgid, "setresgid", {i32("rgid"), i32("egid"), i32("sgid")}},
    {SYS_getresuid, "getresuid", {out("ruid", 4), out("euid", 4), out("suid", 4)}},
    {SYS_getresgid, "getresgid", {out("rgid", 4), out("egid", 4), out("sgid", 4)}},
    {SYS_getgroups, "getgroups", {i32("size"), filled("list", by(0, 4))}},
    {SYS_setgroups, "setgroups", {i32("size"), in("list", by(0, 4))}},
    {SYS_capget, "capget", {i64("header"), i64("data")}, describe_capabilities},
    {SYS_capset, "capset", {i64("header"), i64("data")}, describe_capabilities},

    {SYS_getrlimit, "getrlimit", {i32("resource"), out("rlim", limit_bytes)}},
    {SYS_setrlimit, "setrlimit", {i32("resource"), in("rlim", limit_bytes)}},
    {SYS_prlimit64, "prlimit64",
     {i32("pid"), i32("resource"), in("new_rlim", limit_bytes).or_null(),
      out("old_rlim", limit_bytes).or_null()}},
    {SYS_getrusage, "getrusage", {i32("who"), out("usage", usage_bytes)}},
    {SYS_times, "times", {out("buf", 32).or_null()}},
    {SYS_getpriority, "getpriority", {i32("which"), i32("who")}},
    {SYS_setpriority, "setpriority", {i32("which"), i32("who"), i32("prio")}},
    {SYS_ioprio_get, "ioprio_get", {i32("which"), i32("who")}},
    {SYS_ioprio_set, "ioprio_set", {i32("which"), i32("who"), i32("ioprio")}},
    {SYS_getcpu, "getcpu", {out("cpu", 4).or_null(), out("node", 4).or_null()}},
    {SYS_sched_yield, "sched_yield", {}},
    {SYS_sched_getparam, "sched_getparam", {i32("pid"), out("p", 4)}},
    {SYS_sched_setparam, "sched_setparam", {i32("pid"), in("p", 4)}},
    {SYS_sched_getscheduler, "sched_getscheduler", {i32("pid")}},
    {SYS_sched_setscheduler, "sched_setscheduler",
     {i32("pid"), i32("policy"), in("p", 4).or_null()}},
    {SYS_sched_get_priority_max, "sched_get_priority_max", {i32("policy")}},
    {SYS_sched_get_priority_min, "sched_get_priority_min", {i32("policy")}},
    {SYS_sched_rr_get_interval, "sched_rr_get_interval", {i32("pid"), out("timespec", time_bytes)}},
    {SYS_sched_getaffinity, "sched_getaffinity",
     {i32("pid"), i32("len"), filled("mask", by(1)).or_null()}},
    {SYS_sched_setaffinity, "sched_setaffinity",
     {i32("pid"), i32("len"), in("mask", by(1)).or_null()}},
    {SYS_sched_getattr, "sched_getattr", {i32("pid"), out("p", by(2)), i32("size"), i32("flags")}},
    {SYS_sched_setattr, "sched_setattr", {i32("pid"), i64("p"), i32("flags")}, describe_attributes},
};
// clang-format on

}  // namespace

std::span<const CallRule> process_calls() { return rules; }

}  // namespace sonde::translator
