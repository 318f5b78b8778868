// build: -O1 -g -mno-red-zone
// Each kind of instruction that depends on its own address is on a line that ends in a mark, and
// runs once. The program fails unless they all do as they should.
#define _GNU_SOURCE
#include <signal.h>
#include <string.h>
#include <ucontext.h>

long value = 5, got, flags;
char zeros[1 << 20] = {1};
static void* fault;

// The line's first instruction is then the one in question.
#define LINE(...) __asm__ volatile(__VA_ARGS__ ::: "memory", "rax", "rcx", "rdi", "rsi", "r11")

__attribute__((used)) static void* whence(void) { return __builtin_return_address(0); }
void* (*pointer)(void) = whence;
extern char after_call[], after_pointer[], at_fault[];

static void skip(int number, siginfo_t* info, void* context) {
    greg_t* rip = &((ucontext_t*)context)->uc_mcontext.gregs[REG_RIP];
    fault = number == SIGILL && info->si_addr == (void*)*rip ? info->si_addr : NULL;
    *rip += 2;
}

int main(void) {
    int wrong = 0;
    sigaction(SIGILL, &(struct sigaction){.sa_sigaction = skip, .sa_flags = SA_SIGINFO}, NULL);
    LINE("addq $1000, value(%%rip)");  // <- immediate
    LINE("mov value(%%rip), %%rdi; mov %%rdi, got(%%rip)");  // <- load
    wrong |= got != 1005;
    LINE("call whence; after_call: mov %%rax, got(%%rip)");  // <- call
    wrong |= got != (long)after_call;
    LINE("call *pointer(%%rip); after_pointer: mov %%rax, got(%%rip)");  // <- pointer
    wrong |= got != (long)after_pointer;
    LINE("xor %%eax, %%eax");
    LINE("jz 1f; ud2; ud2; 1:");  // <- taken
    LINE("jnz 1f; incq value(%%rip); 1:");  // <- untaken
    LINE("lea zeros(%%rip), %%rdi; mov $1 << 20, %%ecx");
    LINE("rep stosb");  // <- repeat
    LINE("pushf; pop flags(%%rip)");  // <- flags
    LINE("at_fault: ud2");  // <- fault
    LINE("mov $39, %%eax");
    LINE("syscall");  // <- syscall
    return wrong || value != 1006 || zeros[0] != 0 || (flags & 0x100) != 0 || fault != at_fault;
}
