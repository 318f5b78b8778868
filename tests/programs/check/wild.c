// build: -O0 -g -w -fno-builtin
// Addresses at which there is nothing. A handler catches the fault in those that begin with "caught".
#include "scenarios.h"

static sigjmp_buf recovery;
static void* fault_address;

static void recover(int number, siginfo_t* info, void* context) {
    fault_address = info->si_addr;
    siglongjmp(recovery, 1);
}

#define CAUGHT(access) \
    if (handle(SIGSEGV, recover, SA_RESETHAND), !sigsetjmp(recovery, 1)) access, errx(1, "no fault")

static char* unmapped_page(void) {
    char* pages = (char*)map(3 * PAGE, RW);
    munmap(pages + PAGE, PAGE);
    return pages + PAGE;
}

SCENARIO(caught_accesses) {
    char* page = unmapped_page();
    CAUGHT(READ(int, 8L));  // <- Invalid read of size 4; Address 0x8 is not stack'd, malloc'd or (recently) free'd
    EQUAL(fault_address, 8);
    CAUGHT(WRITE(short, page + 2));  // <- Invalid write of size 2; not stack'd
    EQUAL(fault_address, page + 2);
    CAUGHT(READ(long, page - 3));             // <- Invalid read of size 8
    CAUGHT(WRITE(long, 0x4141414141414141));  // <- Invalid write of size 8; 0x4141414141414141 is not stack'd
    CAUGHT(READ(char, -1L));                  // <- Invalid read of size 1; 0xffffffffffffffff
    CAUGHT(READ(long, (1L << 47) - 4));       // <- Invalid read of size 8; 0x7ffffffffffc
    CAUGHT(sink = strlen(page));              // <- Invalid read of size 1; not stack'd
    EQUAL(fault_address, page);
}

// A checker's own tables lie somewhere among these, and must not make one of them valid.
SCENARIO(caught_across_the_address_space) {
    for (long address = 0x3456789000; address < 0x700000000000; address += 0x10000000000)
        CAUGHT(READ(char, address));  // <- Invalid read of size 1; not stack'd
}

// Collectors and guard pages rely on this. The memory is mapped, so it is no error.
SCENARIO(caught_protections) {
    char* page = (char*)map(PAGE, PROT_READ);
    CAUGHT(WRITE(char, page));
    mprotect(page, PAGE, PROT_NONE);
    CAUGHT(READ(char, page));
}

SCENARIO(caught_after_shrinking) {
    char* pages = (char*)map(2 * PAGE, RW);
    WRITE(char, pages + PAGE);
    CHECK(mremap(pages, 2 * PAGE, PAGE, 0) == pages);
    CAUGHT(WRITE(char, pages + PAGE));  // <- Invalid write of size 1
}

SCENARIO(null_write) {
    WRITE(int, 0L);  // <- Invalid write of size 4; Address 0x0 is not stack'd
}

SCENARIO(null_call) {
    ((Function*)HIDE(0L))();  // <- Jump to the invalid address; Address 0x0 is not stack'd
}

SCENARIO(wild_call) {
    ((Function*)unmapped_page())();  // <- Jump to the invalid address; not stack'd
}

SCENARIO(impossible_call) {
    ((Function*)HIDE(0x4141414141414141))();  // <- Jump to the invalid address; 0x4141414141414141
}

SCENARIO(call_of_a_freed_block) {
    void* block = calloc(1, 32);
    free(block);
    ((Function*)block)();  // <- Jump to the invalid address; 0 bytes inside a block of size 32 free'd
}

SCENARIO(error_and_abort) {
    READ(char, (char*)malloc(1) + 1);  // <- Invalid read of size 1
    abort();
}

SCENARIO(division_by_zero) {
    sink = (long)malloc(10);
    sink = 100 / HIDE(0);  // @division
}

SCENARIO(endless_recursion) { scenario_endless_recursion(); }

SCENARIO(error_and_exit) {
    READ(char, (char*)malloc(1) + 1);  // <- Invalid read of size 1
    _exit(7);
}

SCENARIO(own_status) { exit(7); }

SCENARIO(error_and_kill) {
    READ(char, (char*)malloc(1) + 1);  // <- Invalid read of size 1
    raise(SIGKILL);
}

SCENARIO(debugged) {
    char* block = calloc(1, 8);
    printf("%d\n", getpid());
    __asm__ volatile("mov $1234567, %%r12; movq %%r12, %%xmm5; movb $1, 8(%0)" : : "D"(block) : "r12");
    // <- Invalid write of size 1
}
