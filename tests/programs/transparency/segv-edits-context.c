// build: -O2 -g -D_GNU_SOURCE
// A load faults in the middle of a basic block; the handler checks RIP, the fault address
// and a just-written register, then edits RAX and RIP to resume elsewhere.
// The state must be exact at the fault and the edits must take effect. Prints "ok".
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

long guarded_load(const void* address, long tag);
extern char faulting_load[], recovery[];
__asm__(
    ".pushsection .text\n"
    "guarded_load:  lea 5(%rsi), %rcx\n"
    "faulting_load: mov (%rdi), %rax\n"
    "               mov $-1, %rcx\n"
    "               mov %rcx, %rax\n"
    "recovery:      ret\n"
    ".popsection");

static char* page;
static volatile sig_atomic_t wrong_rip, wrong_address;

static void on_fault(int number, siginfo_t* info, void* context) {
    (void)number;
    greg_t* registers = ((ucontext_t*)context)->uc_mcontext.gregs;
    wrong_rip |= registers[REG_RIP] != (greg_t)faulting_load;
    wrong_address |= info->si_addr != page + 24 || info->si_code != SEGV_ACCERR;
    registers[REG_RAX] = registers[REG_RCX] * 2;
    registers[REG_RIP] = (greg_t)recovery;
}

int main(void) {
    page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(page != MAP_FAILED);
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    CHECK(sigaction(SIGSEGV, &action, NULL) == 0);
    for (long tag = 0; tag < 200; tag++) {
        long result = guarded_load(page + 24, tag);
        CHECK(!wrong_rip);
        CHECK(!wrong_address);
        CHECK(result == (tag + 5) * 2);
    }
    puts("ok");
}
