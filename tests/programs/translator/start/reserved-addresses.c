// build: -O1
// Runtimes ask for memory at low and at round addresses, and reserve terabytes.
#include "../checks.h"

static void reserve(long address, size_t size) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
    EQUAL(mmap((void*)address, size, PROT_NONE, flags, -1, 0), address);
    CHECK(mprotect((void*)address, PAGE, RWX) == 0);
    write_return((void*)address, 4);
    EQUAL(run((void*)address), 4);
}

int main(void) {
    CHECK(mmap(NULL, 1 << 28, RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0) != MAP_FAILED);
    reserve(0x400000, 1 << 28);         // Emulators and loaders of fixed-address programs.
    reserve(0x80000000, 30L << 30);     // Java's compressed pointers.
    reserve(0xc000000000, 1L << 36);    // Go's heap.
    reserve(0x100000000000, 1L << 44);  // Shadow memory.
    map(1L << 43, PROT_NONE);
    puts("ok");
}
