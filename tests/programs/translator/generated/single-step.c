// build: -O1
// Usage: single-step OUTPUT PROGRAM. Runs a program one instruction at a time, and writes the
// address of each: a repeated string instruction's once, and again for each iteration.
#include "../checks.h"

#include <sys/ptrace.h>
#include <sys/user.h>

static int is_repeated_string(pid_t child, long address) {
    const long word = ptrace(PTRACE_PEEKTEXT, child, address, NULL);
    const unsigned char* byte = (const unsigned char*)&word;
    int is_repeated = 0;
    for (; strchr("\xf2\xf3\x66\x67\x48", *byte) && *byte; byte++) is_repeated |= *byte >= 0xf2;
    return is_repeated && *byte >= 0xa4 && *byte <= 0xaf;
}

int main(int count, char** words) {
    // A step is several times faster when both processes are on one processor.
    cpu_set_t here = {};
    CPU_SET(sched_getcpu(), &here);
    sched_setaffinity(0, sizeof here, &here);
    const pid_t child = fork();
    if (child == 0) {
        NEEDS(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0);
        execv(words[2], words + 2);
        err(1, "%s", words[2]);
    }
    FILE* output = fopen(words[1], "w");
    struct user_regs_struct last = {}, now;
    int status, was_repeated = 0;
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
        EQUAL(WSTOPSIG(status), SIGTRAP);
        CHECK(ptrace(PTRACE_GETREGS, child, NULL, &now) == 0);
        for (long i = was_repeated ? last.rcx - now.rcx : 0; i > 0; i--)
            fwrite(&last.rip, 8, 1, output);
        if (!was_repeated || now.rip != last.rip) fwrite(&now.rip, 8, 1, output);
        was_repeated = is_repeated_string(child, now.rip);
        last = now;
        CHECK(ptrace(PTRACE_SINGLESTEP, child, NULL, NULL) == 0);
    }
    CHECK(WIFEXITED(status));
    return WEXITSTATUS(status);
}
