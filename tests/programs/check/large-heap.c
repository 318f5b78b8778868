// build: -O1 -g -w -fno-builtin -fno-optimize-sibling-calls
// Huge blocks, the quarantine, and faults in great numbers.
#include "scenarios.h"

static long peak_kilobytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

APART static void churn(long bytes, long size) {
    for (; bytes > 0; bytes -= size) free(HIDE(malloc(size)));
}

SCENARIO(sizes_around_powers_of_two) {
    for (long power = 16; power <= 1 << 24; power *= 2) {
        for (long size = power - 17; size <= power + 1; size += size < power - 1 ? 16 : 1) {
            if (size < 1) continue;
            char* block = malloc(size);
            WRITE(char, block), WRITE(char, block + size - 1);
            READ(char, block + size);  // <- Invalid read of size 1; 0 bytes after
            READ(char, block - 1);     // <- Invalid read of size 1; 1 bytes before
            free(block);
            READ(char, block + size / 2);  // <- Invalid read of size 1; free'd
        }
    }
}

SCENARIO(huge_block) {
    const long size = (5L << 30) + 3, before = peak_kilobytes();
    char* block = malloc(size);
    SKIP_IF(!block);
    WRITE(char, block), WRITE(long, block + (1L << 32) - 4), WRITE(char, block + size - 1);
    WRITE(char, block + size);  // <- Invalid write of size 1; 0 bytes after a block of size 5368709123
    READ(char, block - 1);      // <- Invalid read of size 1; 1 bytes before a block of size 5368709123
    free(block);
    CHECK(peak_kilobytes() - before < 100000);
}

SCENARIO(large_calloc_is_zero_again) {
    for (int turn = 0; turn < 12; turn++) {
        char* block = calloc(4 << 20, 1);
        for (long at = 0; at < 4 << 20; at += 65521) EQUAL(block[at]++, 0);
        free(block);
    }
}

SCENARIO(quarantine_holds) {
    char* block = malloc(1000);
    free(block);  // @held
    churn(15000000, 1000);
    READ(char, block + 5);  // <- Invalid read of size 1; 5 bytes inside a block of size 1000 free'd; @held
}

SCENARIO(quarantine_is_bounded) {
    const long before = peak_kilobytes();
    for (long turn = 0; turn < 4000; turn++) free(HIDE(memset(malloc(50000), 1, 50000)));
    CHECK(peak_kilobytes() - before < 80000);
}

SCENARIO(larger_quarantine) {
    char* block = malloc(100000);
    free(block);  // @held_longer
    churn(60000000, 100000);
    READ(char, block);  // <- Invalid read of size 1; of size 100000 free'd; @held_longer
}

SCENARIO(wider_red_zone) {
    char* blocks[3] = {malloc(32), malloc(32), malloc(32)};
    READ(char, blocks[1] + 132);  // <- Invalid read of size 1; 100 bytes after a block of size 32
    READ(char, blocks[1] - 100);  // <- Invalid read of size 1; 100 bytes before a block of size 32
}

SCENARIO(million_repeats) {
    char* block = malloc(8);
    long before = 0;
    for (int turn = 0; turn < 1000000; turn++) {
        WRITE(char, block + 8 + turn % 8);  // <- Invalid write of size 1; 0 bytes after
        if (HIDE(turn) == 10) before = peak_kilobytes();
    }
    CHECK(peak_kilobytes() - before < 1000);
}

// All that lies between blocks is overwritten, freed blocks too. An allocator keeps its lists there.
SCENARIO(wild_write) {
    enum { BLOCKS = 200, SIZE = 56 };
    char* blocks[BLOCKS];
    for (int i = 0; i < BLOCKS; i++) blocks[i] = malloc(SIZE);  // @trampled
    for (int i = 0; i < BLOCKS; i += 2) free(blocks[i]);
    for (int i = 0; i < BLOCKS; i++) {
        for (long at = -16; at < HIDE(SIZE + 16); at += 8)
            *(volatile long*)(blocks[i] + at) = 0x4141414141414141;  // <- Invalid write of size 8
    }
    READ(char, blocks[51] + SIZE);  // <- Invalid read; 0 bytes after a block of size 56 alloc'd; @trampled
    free(blocks[50]);               // <- Invalid free(); 0 bytes inside a block of size 56 free'd
    for (int i = 1; i < BLOCKS; i += 2) free(blocks[i]);
    churn(25000000, 10000);
    for (int i = 0; i < BLOCKS; i++) blocks[i] = memset(malloc(SIZE), i, SIZE);
    for (int i = 0; i < BLOCKS; i++) EQUAL(blocks[i][0] & blocks[i][SIZE - 1], (char)i), free(blocks[i]);
}
