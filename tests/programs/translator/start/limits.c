// build: -O1
// Threads, children and new code keep working after a program has restricted itself.
#include "../checks.h"

#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

static void* run_new_code(void* value) {
    unsigned char* code = map(PAGE, RWX);
    write_return(code, (long)value);
    return (void*)run(code);
}

static void in_grandchild(void) { EQUAL(run_new_code((void*)3), 3); }

static void work(void) {
    EQUAL(run_new_code((void*)1), 1);
    EQUAL(join(start_thread(run_new_code, (void*)2)), 2);
    EQUAL(in_child(in_grandchild), 0);
}

static void limit(int resource, long value) {
    CHECK(setrlimit(resource, &(struct rlimit){value, value}) == 0);
}

static void no_descriptors(void) { limit(RLIMIT_NOFILE, 0), work(); }
static void no_file_size(void) { limit(RLIMIT_FSIZE, 0), work(); }
static void undumpable(void) { prctl(PR_SET_DUMPABLE, 0), work(); }

static void jailed(void) {
    if (geteuid() == 0) CHECK(chroot(".") == 0 && setgroups(0, NULL) == 0 && setuid(65534) == 0);
    work();
}

// Without the privilege to lock more than the limit.
static void locked(void) {
    struct rlimit allowed;
    getrlimit(RLIMIT_MEMLOCK, &allowed);
    if (allowed.rlim_cur < 8 << 20) return;
    limit(RLIMIT_MEMLOCK, 8 << 20);
    if (geteuid() == 0) CHECK(setuid(65534) == 0);
    CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 16 * PAGE);
    pthread_t thread;
    EQUAL(pthread_create(&thread, &attributes, run_new_code, (void*)4), 0);
    EQUAL(join(thread), 4);
}

static void filtered(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_mkdir, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EDOM), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0);
    FAILS(syscall(SYS_mkdir, "folder", 0700), EDOM);
    work();
}

int main(void) {
    EQUAL(in_child(no_descriptors), 0);
    EQUAL(in_child(no_file_size), 0);
    EQUAL(in_child(undumpable), 0);
    EQUAL(in_child(jailed), 0);
    EQUAL(in_child(locked), 0);
    EQUAL(in_child(filtered), 0);
    puts("ok");
}
