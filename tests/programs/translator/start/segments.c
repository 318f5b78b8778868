// build: -O1 -w
// variants: -no-pie; -static -s; -static-pie; -fuse-ld=lld; -fuse-ld=mold -fno-plt; -Wl,-z,noseparate-code,-z,now,-z,max-page-size=0x200000; -pg
// Each linker's segments get their contents, rights and alignment, and start-up code runs.
#include "../checks.h"

const char constant[] = "constant";
char data[5000] = {[4999] = 1}, zeros[3 << 20];
__thread long own_data = 5, own_zeros[100];
static int constructed;

__attribute__((constructor)) static void construct(void) { constructed++; }
__attribute__((destructor)) static void destruct(void) { puts("ok"); }

static long eleven(void) { return 11; }
__attribute__((no_instrument_function)) static Function* resolve(void) { return eleven; }
long chosen(void) __attribute__((ifunc("resolve")));

static void write_constant(void) { *(volatile char*)constant = 0; }
static void write_code(void) { *(volatile char*)eleven = 0; }
static void run_data(void) { write_return(data, 0), run(data); }
static void* sum_own(void* unused) { return (void*)(own_data++ + own_zeros[99]++); }

int main(void) {
    extern char __bss_start[], _end[];
    CHECK(constructed == 1 && data[4999] == 1 && __bss_start <= zeros && zeros < _end);
    for (size_t i = 0; i < sizeof zeros; i += 61) EQUAL(zeros[i], 0);
    EQUAL(chosen(), 11);
    EQUAL(sum_own(NULL), 5);
    EQUAL(join(start_thread(sum_own, NULL)), 5);
    EQUAL(in_child(write_constant), -SIGSEGV);
    EQUAL(in_child(write_code), -SIGSEGV);
    EQUAL(in_child(run_data), -SIGSEGV);
}
