// build: -O1 -g
// Usage: disturbed HOW. Runs `outer` 2000 times in all, while something keeps interrupting it.
#include "../checks.h"

enum { RUNS = 2000, FUNCTIONS = 30000, SPACING = 8 };
unsigned char buffer[2 * PAGE] __attribute__((aligned(PAGE)));
void outer(void);

// One run has 1 + 100 * 5 + 4 + 6000 + 1 instructions in `outer`, and 200 * 2 in `inner`.
ASM(R"(
    .type outer, @function
outer:
    mov $100, %edx
1:  lea inner(%rip), %rax
    call *%rax
    call inner
    dec %edx
    jnz 1b
    lea buffer(%rip), %rdi
    mov $6000, %ecx
    mov %ecx, (%rdi)
    rep stosb
    ret
    .size outer, . - outer
    .type inner, @function
inner:
    add %edx, %esi
    ret
    .size inner, . - inner
)");

static void on_alarm(int number, siginfo_t* info, void* context) { alarm_in(100); }

static void open_page(int number, siginfo_t* info, void* context) {
    mprotect((void*)((long)info->si_addr & -PAGE), PAGE, RW);
}

static void* run_half(void* faults) {
    for (int i = 0; i < RUNS / 2; i++) {
        if (faults) mprotect(buffer, sizeof buffer, PROT_READ);
        outer();
    }
    return NULL;
}

static void run_half_in_child(void) { run_half(NULL); }

static void run_new_code(void) {
    unsigned char* code = map(FUNCTIONS * SPACING, RWX);
    for (int i = 0; i < FUNCTIONS; i++) {
        write_return(code + i * SPACING, i);
        EQUAL(run(code + i * SPACING), i);
        if (i % (2 * FUNCTIONS / RUNS) == 0) outer();
    }
}

int main(int count, char** words) {
    const char* how = words[1];
    handle(SIGALRM, on_alarm, SA_RESTART);
    handle(SIGSEGV, open_page, 0);
    if (strcmp(how, "signals") == 0) alarm_in(1);
    void* faults = strcmp(how, "faults") == 0 ? buffer : NULL;
    const pthread_t thread = start_thread(run_half, faults);
    if (strcmp(how, "new-code") == 0) {
        run_new_code();
    } else if (strcmp(how, "fork") == 0) {
        EQUAL(in_child(run_half_in_child), 0);
    } else {
        run_half(faults);
    }
    join(thread);
}
