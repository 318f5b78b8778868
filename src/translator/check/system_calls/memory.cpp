// Calls on mappings, and System V's and POSIX's means of communication. What a mapping does to the
// shadow is not here.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>

#include "translator/check/system_calls/system_call_rings.h"
#include "translator/check/system_calls/system_call_table.h"

namespace sonde::translator {
namespace {

using namespace rows;

void describe_mmap(const Exchange& call) {
    if ((call.integer(3) & MAP_ANONYMOUS) != 0) return;
    call.uses(4, "fd");
    call.uses(5, "offset", 8);
    describe_ring_mapping(call);
}

void describe_mremap(const Exchange& call) {
    if ((call.integer(3) & MREMAP_FIXED) != 0) call.uses(4, "new_addr", 8);
}

void describe_mincore(const Exchange& call) {
    call.writes("vec", call[2], round_up(call[1], page_bytes) / page_bytes);
}

// The kernel takes one bit fewer than it is told, in whole words.
uint64_t size_of_nodes(uint64_t most) { return most == 0 ? 0 : round_up(most - 1, 64) / 8; }

template <size_t place>
void describe_nodes(const Exchange& call) {
    call.reads_if_given("nodemask", call[place], size_of_nodes(call[place + 1]));
}

void describe_policy_query(const Exchange& call) {
    call.writes_if_given("nodemask", call[1], size_of_nodes(call[2]));
}

int command_of(const Exchange& call, size_t place) {
    constexpr int has_wide_fields = 0x100;  // IPC_64
    return call.integer(place) & ~has_wide_fields;
}

void reads_permissions(const Exchange& call, uint64_t address) {
    call.reads("IPC_SET, arg.buf", address + offsetof(ipc_perm, uid), 8);
    call.reads("IPC_SET, arg.buf", address + offsetof(ipc_perm, mode), 2);
}

void describe_shmctl(const Exchange& call) {
    switch (command_of(call, 1)) {
        case IPC_STAT:
        case SHM_STAT:
        case SHM_STAT_ANY:
            return call.writes("IPC_STAT, arg.buf", call[2], sizeof(shmid_ds));
        case IPC_INFO:
            return call.writes("IPC_INFO, buf", call[2], sizeof(shminfo));
        case SHM_INFO:
            return call.writes("SHM_INFO, buf", call[2], sizeof(shm_info));
        case IPC_SET:
            return reads_permissions(call, call[2]);
        default:
            return;
    }
}

void describe_msgctl(const Exchange& call) {
    switch (command_of(call, 1)) {
        case IPC_STAT:
        case MSG_STAT:
        case MSG_STAT_ANY:
            return call.writes("IPC_STAT, buf", call[2], sizeof(msqid_ds));
        case IPC_INFO:
        case MSG_INFO:
            return call.writes("IPC_INFO, buf", call[2], sizeof(msginfo));
        case IPC_SET:
            return reads_permissions(call, call[2]);
        default:
            return;
    }
}

uint64_t size_of_semaphores(const Exchange& call) {
    semid_ds set{};
    wire::system_call(SYS_semctl, call.integer(0), 0, IPC_STAT, &set);
    return set.sem_nsems * sizeof(uint16_t);
}

void describe_semctl(const Exchange& call) {
    switch (command_of(call, 2)) {
        case IPC_STAT:
        case SEM_STAT:
        case SEM_STAT_ANY:
            return call.writes("IPC_STAT, arg.buf", call[3], sizeof(semid_ds));
        case IPC_INFO:
        case SEM_INFO:
            return call.writes("IPC_INFO, arg.buf", call[3], sizeof(seminfo));
        case IPC_SET:
            return reads_permissions(call, call[3]);
        case GETALL:
            return call.writes("IPC_GETALL, arg.array", call[3], size_of_semaphores(call));
        case SETALL:
            return call.reads("IPC_SETALL, arg.array", call[3], size_of_semaphores(call));
        case SETVAL:
            return call.uses(3, "arg");
        default:
            return;
    }
}

void describe_msgsnd(const Exchange& call) {
    call.reads("msgp->mtype", call[1], 8);
    call.reads("msgp->mtext", call[1] + 8, call[2]);
}

void describe_msgrcv(const Exchange& call) {
    call.writes("msgp->mtype", call[1], 8);
    call.may_write("msgp->mtext", call[1] + 8, call[2]);
    if (call.has_succeeded()) call.wrote(call[1] + 8, call.result());
}

// struct mq_attr is flags, the most messages, their size and their number, and four spare words.
constexpr uint32_t queue_bytes = 64;

void describe_queue_opening(const Exchange& call) {
    if ((call.integer(1) & O_CREAT) == 0) return;
    call.uses(2, "mode", 2);
    call.uses(3, "attr", 8);
    if (call[3] == 0) return;
    call.reads("attr->mq_maxmsg", call[3] + 8, 8);
    call.reads("attr->mq_msgsize", call[3] + 16, 8);
}

void describe_queue_change(const Exchange& call) {
    call.reads_if_given("mqstat->mq_flags", call[1], 8);
}

void describe_queue_notice(const Exchange& call) {
    reads_notification(call.within("notification"), call[1]);
}

// clang-format off
constexpr CallRule rules[] = {
    {SYS_mmap, "mmap", {i64("start"), i64("length"), i32("prot"), i32("flags")}, describe_mmap},
    {SYS_munmap, "munmap", {i64("start"), i64("length")}},
    {SYS_mremap, "mremap", {i64("old_addr"), i64("old_size"), i64("new_size"), i32("flags")},
     describe_mremap},
    {SYS_mprotect, "mprotect", {i64("addr"), i64("len"), i32("prot")}},
    {SYS_pkey_mprotect, "pkey_mprotect", {i64("addr"), i64("len"), i32("prot"), i32("pkey")}},
    {SYS_pkey_alloc, "pkey_alloc", {i32("flags"), i32("access_rights")}},
    {SYS_pkey_free, "pkey_free", {i32("pkey")}},
    {SYS_brk, "brk", {i64("end_data_segment")}},
    {SYS_madvise, "madvise", {i64("start"), i64("length"), i32("advice")}},
    {SYS_process_madvise, "process_madvise",
     {fd("pidfd"), in("vec", by(2, 16)), i64("vlen"), i32("behavior"), i32("flags")}},
    {SYS_process_mrelease, "process_mrelease", {fd("pidfd"), i32("flags")}},
    {SYS_msync, "msync", {i64("start"), i64("length"), i32("flags")}},
    {SYS_mincore, "mincore", {i64("start"), i64("length"), i64("vec")}, describe_mincore},
    {SYS_mlock, "mlock", {i64("addr"), i64("len")}},
    {SYS_mlock2, "mlock2", {i64("addr"), i64("len"), i32("flags")}},
    {SYS_munlock, "munlock", {i64("addr"), i64("len")}},
    {SYS_mlockall, "mlockall", {i32("flags")}},
    {SYS_munlockall, "munlockall", {}},
    {SYS_remap_file_pages, "remap_file_pages",
     {i64("start"), i64("size"), i32("prot"), i64("pgoff"), i32("flags")}},
    {SYS_userfaultfd, "userfaultfd", {i32("flags")}},
    {453, "map_shadow_stack", {i64("addr"), i64("size"), i32("flags")}},
    {462, "mseal", {i64("start"), i64("len"), i32("flags")}},
    {SYS_mbind, "mbind",
     {i64("start"), i64("len"), i32("policy"), i64("nodemask"), i64("maxnode"), i32("flags")},
     describe_nodes<3>},
    {SYS_set_mempolicy, "set_mempolicy", {i32("policy"), i64("nodemask"), i64("maxnode")},
     describe_nodes<1>},
    {SYS_get_mempolicy, "get_mempolicy",
     {out("policy", 4).or_null(), i64("nodemask"), i64("maxnode"), i64("addr"), i32("flags")},
     describe_policy_query},
    {450, "set_mempolicy_home_node", {i64("start"), i64("len"), i32("home_node"), i32("flags")}},
    {SYS_migrate_pages, "migrate_pages",
     {i32("pid"), i64("maxnode"), i64("old_nodes"), i64("new_nodes")}},
    {SYS_move_pages, "move_pages",
     {i32("pid"), i64("nr_pages"), in("pages", by(1, 8)), in("nodes", by(1, 4)).or_null(),
      out("status", by(1, 4)), i32("flags")}},

    {SYS_shmget, "shmget", {i32("key"), i64("size"), i32("shmflg")}},
    {SYS_shmat, "shmat", {i32("shmid"), i64("shmaddr"), i32("shmflg")}},
    {SYS_shmdt, "shmdt", {i64("shmaddr")}},
    {SYS_shmctl, "shmctl", {i32("shmid"), i32("cmd")}, describe_shmctl},
    {SYS_semget, "semget", {i32("key"), i32("nsems"), i32("semflg")}},
    {SYS_semop, "semop", {i32("semid"), in("sops", by(2, sizeof(sembuf))), i32("nsoops")}},
    {SYS_semtimedop, "semtimedop",
     {i32("semid"), in("sops", by(2, sizeof(sembuf))), i32("nsoops"),
      in("timeout", time_bytes).or_null()}},
    {SYS_semctl, "semctl", {i32("semid"), i32("semnum"), i32("cmd")}, describe_semctl},
    {SYS_msgget, "msgget", {i32("key"), i32("msgflg")}},
    {SYS_msgsnd, "msgsnd", {i32("msqid"), i64("msgp"), i64("msgsz"), i32("msgflg")},
     describe_msgsnd},
    {SYS_msgrcv, "msgrcv", {i32("msqid"), i64("msgp"), i64("msgsz"), i64("msgytp"), i32("msgflg")},
     describe_msgrcv},
    {SYS_msgctl, "msgctl", {i32("msqid"), i32("cmd")}, describe_msgctl},
    {SYS_mq_open, "mq_open", {text("name"), i32("oflag")}, describe_queue_opening},
    {SYS_mq_unlink, "mq_unlink", {text("name")}},
    {SYS_mq_timedsend, "mq_timedsend",
     {fd("mqdes"), in("msg_ptr", by(2)), i64("msg_len"), i32("msg_prio"),
      in("abs_timeout", time_bytes).or_null()}},
    {SYS_mq_timedreceive, "mq_timedreceive",
     {fd("mqdes"), filled("msg_ptr", by(2)), i64("msg_len"), out("msg_prio", 4).or_null(),
      in("abs_timeout", time_bytes).or_null()}},
    {SYS_mq_notify, "mq_notify", {fd("mqdes"), i64("notification")}, describe_queue_notice},
    {SYS_mq_getsetattr, "mq_getsetattr",
     {fd("mqdes"), i64("mqstat"), out("omqstat", queue_bytes).or_null()}, describe_queue_change},
};
// clang-format on

}  // namespace

std::span<const CallRule> memory_and_ipc_calls() { return rules; }

}  // namespace sonde::translator
