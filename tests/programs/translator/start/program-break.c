// build: -O1
// variants: -no-pie; -static; -static-pie
// The break grows far, shrinks, comes back zeroed, refuses nonsense and is inherited.
#include "../checks.h"

static char* start;

static void grow_in_child(void) {
    EQUAL(sbrk(PAGE), start + 100);
    CHECK(start[99] == 7 && (start[100 + PAGE - 1] = 1));
}

int main(void) {
    puts("started");
    start = (char*)(((long)sbrk(0) + PAGE) & -PAGE);
    CHECK(brk(start + 3 * PAGE) == 0);
    memset(start, 7, 3 * PAGE);
    CHECK(brk(start + 100) == 0);
    unsigned char resident;
    FAILS(mincore(start + PAGE, PAGE, &resident), ENOMEM);
    EQUAL(in_child(grow_in_child), 0);
    EQUAL(syscall(SYS_brk, 0), start + 100);
    EQUAL(syscall(SYS_brk, PAGE), start + 100);
    EQUAL(syscall(SYS_brk, 1L << 47), start + 100);

    for (long i = 1; i <= 12; i++) {
        CHECK(brk(start + (i << 28)) == 0);
        EQUAL(start[(i << 28) - 1]++, 0);
    }
    CHECK(start[99] == 7 && start[PAGE] == 0);
    CHECK(brk(start) == 0);
    puts("ok");
}
