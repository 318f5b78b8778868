// build: -O2
// Runs its arguments under a seccomp filter that answers the system call -DCALL=SYS_NAME with EPERM.
// With -DFATAL it kills the caller, as a systemd service's filter does.
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef FATAL
#define ANSWER SECCOMP_RET_KILL_PROCESS
#else
#define ANSWER (SECCOMP_RET_ERRNO | EPERM)
#endif

int main(int argc, char** argv) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, CALL, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, ANSWER),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    if (argc < 2) errx(2, "usage: %s COMMAND...", argv[0]);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
        err(1, "prctl");
    execvp(argv[1], argv + 1);
    err(127, "%s", argv[1]);
}
