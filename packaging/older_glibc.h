// What Sonde uses and glibc 2.28 lacks. The tarball's build includes this first in every file.
#pragma once

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#if !__GLIBC_PREREQ(2, 30)
inline pid_t gettid() { return static_cast<pid_t>(syscall(SYS_gettid)); }

inline int tgkill(pid_t pid, pid_t tid, int signal) {
    return static_cast<int>(syscall(SYS_tgkill, pid, tid, signal));
}
#endif

#if !__GLIBC_PREREQ(2, 32)
#define MREMAP_DONTUNMAP 4

// No header declares it. Later versions of glibc keep it for the programs that were linked before.
extern "C" const char* const sys_sigabbrev[NSIG];

inline const char* sigabbrev_np(int signal) {
    return signal >= 0 && signal < NSIG ? sys_sigabbrev[signal] : nullptr;
}

inline const char* sigdescr_np(int signal) {
    return signal >= 0 && signal < NSIG ? sys_siglist[signal] : nullptr;
}
#endif
