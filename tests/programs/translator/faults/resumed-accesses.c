// build: -O1
// A handler makes each page accessible and returns, as a garbage collector's barrier does. Every
// instruction then runs again, exactly once, also one that was half done.
#include "../checks.h"

enum { PAGES = 8 };
static volatile int faults;

long add_with_carry(void*word), call_on(void*stack);
ASM(R"(
add_with_carry: mov $5, %eax; stc; adc %rax, (%rdi); mov (%rdi), %rax; ret
call_on:        mov %rsp, %rsi; mov %rdi, %rsp; mov $1, %eax; call 1f; mov %rsi, %rsp; ret
1:              inc %eax; ret
)");

static void open_page(int number, siginfo_t* info, void* context) {
    faults++;
    CHECK(mprotect((void*)((long)info->si_addr & -PAGE), PAGE, RWX) == 0);
}

int main(void) {
    use_alternate_stack(0);
    handle(SIGSEGV, open_page, SA_ONSTACK);
    unsigned char *from = map(PAGES * PAGE, RW), *to = map(PAGES * PAGE, RW);
    for (int turn = 0; turn < 20; turn++) {
        faults = 0;
        for (int i = 0; i < PAGES * PAGE; i++) from[i] = i * 7 + turn;
        mprotect(from, PAGES * PAGE, PROT_NONE);
        mprotect(to, PAGES * PAGE, PROT_NONE);
        void *source = from + 3, *target = to + 3;
        long left = PAGES * PAGE - 3;
        __asm__ volatile("rep movsb" : "+S"(source), "+D"(target), "+c"(left)::"memory");
        CHECK(left == 0 && memcmp(from + 3, to + 3, PAGES * PAGE - 3) == 0);
        EQUAL(faults, 2 * PAGES);

        *(long*)to = turn;
        mprotect(to, 2 * PAGE, PROT_READ);
        EQUAL(add_with_carry(to), turn + 6);
        EQUAL(call_on(to + 2 * PAGE), 2);

        write_return(from + PAGE - 2, turn);
        mprotect(from, 2 * PAGE, RW);
        EQUAL(run(from + PAGE - 2), turn);
        EQUAL(faults, 2 * PAGES + 4);
    }
    puts("ok");
}
