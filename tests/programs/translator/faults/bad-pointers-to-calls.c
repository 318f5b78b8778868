// build: -O1
// System calls that a translator must carry out itself answer bad arguments as the kernel does.
#include "../checks.h"

#include <asm/prctl.h>
#include <sys/prctl.h>

#define TRY(...)                               \
    (errno = 0, result = syscall(__VA_ARGS__), \
     printf("%s: %ld, errno %d\n", #__VA_ARGS__, result, errno))

int main(void) {
    long result, zeros[16] = {0};
    char *bad = (char*)map(PAGE, PROT_NONE), *constant = (char*)map(PAGE, PROT_READ);
    char *words[] = {"true", NULL}, *bad_words[] = {"true", bad, NULL};
    TRY(SYS_rt_sigaction, SIGUSR1, bad, NULL, 8);
    TRY(SYS_rt_sigaction, SIGUSR1, NULL, constant, 8);
    TRY(SYS_rt_sigaction, SIGUSR1, zeros, NULL, 16);
    TRY(SYS_rt_sigaction, SIGKILL, zeros, NULL, 8);
    TRY(SYS_rt_sigaction, SIGSTOP, NULL, zeros, 8);
    TRY(SYS_rt_sigaction, 0, NULL, zeros, 8);
    TRY(SYS_rt_sigaction, 64, NULL, zeros, 8);
    TRY(SYS_rt_sigaction, 65, NULL, zeros, 8);
    TRY(SYS_rt_sigaction, -1, zeros, NULL, 8);
    TRY(SYS_rt_sigprocmask, SIG_BLOCK, bad, NULL, 8);
    TRY(SYS_rt_sigprocmask, SIG_BLOCK, NULL, constant, 8);
    TRY(SYS_rt_sigprocmask, 7, zeros, NULL, 8);
    TRY(SYS_rt_sigprocmask, 7, NULL, zeros, 8);
    TRY(SYS_rt_sigprocmask, SIG_BLOCK, zeros, NULL, 4);
    TRY(SYS_rt_sigpending, constant, 8);
    TRY(SYS_rt_sigsuspend, bad, 8);
    TRY(SYS_rt_sigsuspend, zeros, 9);
    TRY(SYS_rt_sigtimedwait, bad, NULL, zeros, 8);
    TRY(SYS_ppoll, NULL, 0, zeros, bad, 8);
    TRY(SYS_pselect6, 0, NULL, NULL, NULL, zeros, bad);
    TRY(SYS_sigaltstack, bad, NULL);
    TRY(SYS_sigaltstack, NULL, constant);
    TRY(SYS_sigaltstack, &(stack_t){constant, 0, 100}, NULL);
    TRY(SYS_sigaltstack, &(stack_t){constant, 4, 1 << 16}, NULL);
    TRY(SYS_arch_prctl, ARCH_GET_FS, constant);
    TRY(SYS_arch_prctl, ARCH_GET_GS, bad);
    TRY(SYS_arch_prctl, ARCH_SET_GS, -4096L);
    TRY(SYS_arch_prctl, ARCH_SET_FS, -4096L);
    TRY(SYS_prctl, PR_SET_NAME, bad);
    TRY(SYS_readlink, bad, zeros, 8);
    TRY(SYS_readlink, "/proc/self/exe", constant, 8);
    TRY(SYS_readlink, "/proc/self/exe", zeros, 0);
    TRY(SYS_readlink, "/proc/self/exe", zeros, -1);
    TRY(SYS_openat, AT_FDCWD, bad, O_RDONLY);
    TRY(SYS_open, NULL, O_RDONLY);
    TRY(SYS_execve, bad, words, NULL);
    TRY(SYS_execve, "/bin/true", bad, NULL);
    TRY(SYS_execve, "/bin/true", bad_words, NULL);
    TRY(SYS_execve, "/bin/true", words, bad);
    TRY(SYS_execve, "/bin/true", words, bad_words);
    TRY(SYS_clone, CLONE_THREAD, NULL, NULL, NULL, NULL);
    TRY(SYS_clone, CLONE_SIGHAND, NULL, NULL, NULL, NULL);
    TRY(SYS_clone3, bad, 64);
    TRY(SYS_clone3, zeros, 8);
    TRY(SYS_clone3, zeros, 1 << 20);
    TRY(SYS_munmap, constant + 1, PAGE);
    TRY(SYS_munmap, NULL, -PAGE);
    TRY(SYS_mprotect, constant + 1, PAGE, RX);
    TRY(SYS_mmap, NULL, 0, RX, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    TRY(SYS_mremap, constant + 1, PAGE, PAGE, 0);
    TRY(-1);
    TRY(9999);
    puts("ok");
}
