// build: -O1 -g -w
#include "scenarios.h"

#include <valgrind/memcheck.h>

#include "../../../include/sonde.h"

static char* arena(size_t size) {
    char* start = (char*)map(size, RW);
    VALGRIND_MAKE_MEM_NOACCESS(start, size);
    return start + 64;
}

SCENARIO(answers) {
    char* block = calloc(8, 1);
    EQUAL(RUNNING_ON_VALGRIND, 1);
    EQUAL(VALGRIND_MAKE_MEM_DEFINED(block, 8), -1);
    EQUAL(VALGRIND_DISCARD(VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(block, 9)), 1);
    EQUAL(VALGRIND_CHECK_MEM_IS_DEFINED(block, 8), 0);
    const unsigned before = VALGRIND_COUNT_ERRORS;
    EQUAL(VALGRIND_CHECK_MEM_IS_ADDRESSABLE(block, 9), block + 8);
    // <- Unaddressable byte(s) found during client check request; 0 bytes after
    EQUAL(VALGRIND_CHECK_MEM_IS_ADDRESSABLE(PAGE, 1), PAGE);  // <- Unaddressable byte(s) found
    EQUAL(VALGRIND_COUNT_ERRORS, before + 2);
    char bits[9];
    EQUAL(VALGRIND_GET_VBITS(block, bits, 9), 3);
    EQUAL(VALGRIND_GET_VBITS(block, bits, 8), 1);
    EQUAL(bits[7], 0);
    VALGRIND_DISCARD_TRANSLATIONS(main, 100);
    const unsigned stack = VALGRIND_STACK_REGISTER(block, block + 7);
    VALGRIND_STACK_CHANGE(stack, block + 7, block);
    VALGRIND_STACK_DEREGISTER(stack);
}

SCENARIO(marks_and_names) {
    char* table = arena(PAGE);
    const int handle = VALGRIND_CREATE_BLOCK(table, 10, "lookup table");  // @named
    VALGRIND_MAKE_MEM_DEFINED(table + 1, 2);
    READ(short, table + 1);
    READ(char, table + 3);  // <- Invalid read of size 1; 3 bytes inside a lookup table; @named
    EQUAL(VALGRIND_DISCARD(handle), 0);
    EQUAL(VALGRIND_DISCARD(handle), 1);
    EQUAL(VALGRIND_CREATE_BLOCK(table, 10, "other table"), handle);
    VALGRIND_DISCARD(handle);
}

SCENARIO(muting) {
    char* closed = arena(PAGE);
    VALGRIND_DISABLE_ERROR_REPORTING;
    VALGRIND_DISABLE_ERROR_REPORTING;
    VALGRIND_ENABLE_ERROR_REPORTING;
    READ(char, closed);
    VALGRIND_ENABLE_ERROR_REPORTING;
    READ(char, closed);  // <- Invalid read
    VALGRIND_DISABLE_ADDR_ERROR_REPORTING_IN_RANGE(closed, 30);
    VALGRIND_ENABLE_ADDR_ERROR_REPORTING_IN_RANGE(closed + 10, 10);
    READ(char, closed + 9);
    READ(char, closed + 10);  // <- Invalid read
    READ(char, closed + 20);
    READ(char, closed + 30);  // <- Invalid read
    VALGRIND_ENABLE_ADDR_ERROR_REPORTING_IN_RANGE(closed, 30);
}

SCENARIO(custom_blocks) {
    char* block = arena(PAGE);
    VALGRIND_MALLOCLIKE_BLOCK(block, 10, 8, 1);  // @made
    READ(char, block + 9);
    WRITE(char, block + 10);  // <- Invalid write of size 1; 0 bytes after a block of size 10; @made
    VALGRIND_RESIZEINPLACE_BLOCK(block, 10, 20, 8);
    WRITE(char, block + 19);
    VALGRIND_RESIZEINPLACE_BLOCK(block, 10, 30, 8);  // <- Invalid free
    VALGRIND_RESIZEINPLACE_BLOCK(block, 20, 5, 8);
    WRITE(char, block + 5);             // <- Invalid write; 0 bytes after a block of size 5
    VALGRIND_FREELIKE_BLOCK(block, 8);  // @freed
    READ(char, block + 2);              // <- 2 bytes inside a block of size 5 free'd; @freed
    VALGRIND_FREELIKE_BLOCK(block, 8);  // <- Invalid free; @freed
    VALGRIND_MALLOCLIKE_BLOCK(block, 3, 8, 1);
    READ(char, block + 3);  // <- Invalid read; 0 bytes after a*block of size 3
    VALGRIND_FREELIKE_BLOCK(block, 8);
}

SCENARIO(pools) {
    char *pool = arena(PAGE), *moved = pool + 1;
    EQUAL(VALGRIND_MEMPOOL_EXISTS(pool), 0);
    VALGRIND_MEMPOOL_ALLOC(pool, pool, 8);  // <- Illegal memory pool address
    VALGRIND_CREATE_MEMPOOL(pool, 8, 1);
    for (int i = 1; i <= 4; i++) VALGRIND_MEMPOOL_ALLOC(pool, pool + 100 * i, 20);
    READ(char, pool + 120);                   // <- Invalid read; 0 bytes after a block of size 20
    VALGRIND_MEMPOOL_FREE(pool, pool + 101);  // <- Invalid free
    VALGRIND_MOVE_MEMPOOL(pool, moved);
    EQUAL(VALGRIND_MEMPOOL_EXISTS(pool) + 2 * VALGRIND_MEMPOOL_EXISTS(moved), 2);
    VALGRIND_MEMPOOL_TRIM(moved, pool + 210, 200);
    READ(char, pool + 100);  // <- Invalid read
    READ(char, pool + 209);  // <- Invalid read
    READ(char, pool + 210), READ(char, pool + 319), READ(char, pool + 408);
    READ(char, pool + 410);  // <- Invalid read
    VALGRIND_MEMPOOL_FREE(moved, pool + 210);
    VALGRIND_MEMPOOL_CHANGE(moved, pool + 300, pool + 304, 8);
    VALGRIND_MEMPOOL_FREE(moved, pool + 304);
    READ(char, pool + 304);  // <- Invalid read
    VALGRIND_DESTROY_MEMPOOL(moved);
    READ(char, pool + 400);  // <- Invalid read
    EQUAL(VALGRIND_MEMPOOL_EXISTS(moved), 0);
}

SCENARIO(pool_of_arenas) {
    char* pool = arena(4 * PAGE);
    VALGRIND_CREATE_MEMPOOL_EXT(pool, 0, 0, VALGRIND_MEMPOOL_METAPOOL | VALGRIND_MEMPOOL_AUTO_FREE);
    VALGRIND_MEMPOOL_ALLOC(pool, pool, 32);
    VALGRIND_MEMPOOL_ALLOC(pool, pool + 32, PAGE);
    for (int i = 0; i < 20; i++) VALGRIND_MALLOCLIKE_BLOCK(pool + 16 * i, 16, 0, 0);
    VALGRIND_MEMPOOL_FREE(pool, pool);
    VALGRIND_FREELIKE_BLOCK(pool + 16, 0);  // <- Invalid free
    VALGRIND_FREELIKE_BLOCK(pool + 32, 0);
    VALGRIND_MEMPOOL_FREE(pool, pool + 32);
    VALGRIND_FREELIKE_BLOCK(pool + 48, 0);  // <- Invalid free
    VALGRIND_DESTROY_MEMPOOL(pool);
}

SCENARIO(reused_arena) {
    NOT_FOR_PEER;
    char *first = malloc(1 << 20), *block = NULL;
    VALGRIND_MALLOCLIKE_BLOCK(first, 8, 0, 0);
    VALGRIND_FREELIKE_BLOCK(first, 0);
    free(first);
    for (int turn = 0; turn < 200 && block != first; turn++) free(block), block = malloc(1 << 20);
    READ(char, block - 1);  // <- Invalid read; 1 bytes before a block of size 1048576
}

static void* churn(void* unused) {
    char* pool = arena(16 * PAGE);
    for (int turn = 0; turn < 500; turn++) {
        VALGRIND_CREATE_MEMPOOL(pool + turn, 4, 0);
        for (int i = 0; i < 1000; i++) VALGRIND_MEMPOOL_ALLOC(pool + turn, pool + 32 * i, 24);
        for (int i = 0; i < 1000; i += 2) VALGRIND_MEMPOOL_FREE(pool + turn, pool + 32 * i);
        VALGRIND_DESTROY_MEMPOOL(pool + turn);
    }
}

static long resident_bytes(void) {
    char text[100];
    read_file("/proc/self/statm", text, sizeof text);
    return atol(strchr(text, ' ')) * PAGE;
}

SCENARIO(a_million_blocks_cost_little) {
    NOT_FOR_PEER;
    const long before = resident_bytes();
    const pthread_t other = start_thread(churn, NULL);
    churn(NULL);
    join(other);
    CHECK(resident_bytes() - before < 24 << 20);
}

SCENARIO(sonde_header) {
    NOT_FOR_PEER;
    EQUAL(sonde_is_recording(), 1);
    long* block = calloc(2, sizeof *block);
    sonde_allocated(block, 8);
    EQUAL(block[0] + block[1], 0);
    sonde_freeing(block);
    WRITE(long, block);
    sonde_freeing(block + 1);
    sonde_mark("a moment");
}

SCENARIO(undefined_bits) {
    unsigned char *block = calloc(2, 1), bits[] = {0, 0x0f};
    EQUAL(VALGRIND_SET_VBITS(block, bits, 2), 1);
    EQUAL(block[1] & 0xf0, 0);
    EQUAL(VALGRIND_CHECK_MEM_IS_DEFINED(block, 2), block + 1);
    // <- Uninitialised byte(s) found during client check request; 1 bytes inside
    VALGRIND_MAKE_MEM_UNDEFINED(block, 1);
    EQUAL(VALGRIND_GET_VBITS(block, bits, 2), 1);
    CHECK(bits[0] == 0xff && bits[1] == 0x0f);
    VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(block, 3);
    VALGRIND_CHECK_MEM_IS_DEFINED(block, 2);
    VALGRIND_MALLOCLIKE_BLOCK(block, 1, 0, 0);
    VALGRIND_CHECK_MEM_IS_DEFINED(block, 1);  // <- Uninitialised byte(s) found
}

SCENARIO(profiled) {
    char* start = arena(PAGE);
    VALGRIND_MALLOCLIKE_BLOCK(start, 400, 0, 0);
    VALGRIND_MALLOCLIKE_BLOCK(start + 1000, 200, 0, 0);
    VALGRIND_RESIZEINPLACE_BLOCK(start, 400, 800, 0);
    VALGRIND_FREELIKE_BLOCK(start, 0);
    READ(char, start);
}

SCENARIO(prints) {
    EQUAL(VALGRIND_PRINTF("%d|%5s|%-4u|%03ld|%x\n", -7, "ab", 8, -5L, 255), 21);
    VALGRIND_PRINTF("%c%%|%p|%.2f|%.*s|%llu\n", 'z', (void*)0x1000, -2.375e1, 2, "abc", ~0ULL);
    VALGRIND_PRINTF_BACKTRACE("with a stack\n");
}

// In a thread of its own, which takes all copies of their addresses away with it.
static void* lose_blocks(void* unused) {
    char* start = arena(PAGE);
    VALGRIND_MALLOCLIKE_BLOCK(start + 100, 11, 0, 0);
    sonde_allocated(start + 200, 20);
}

SCENARIO(counts_leaks) {
    long bytes[2], blocks[2], other;
    for (int turn = 0; turn < 2; turn++) {
        if (turn == 1) join(start_thread(lose_blocks, NULL));
        VALGRIND_DO_QUICK_LEAK_CHECK;
        VALGRIND_COUNT_LEAKS(bytes[turn], other, other, other);
        VALGRIND_COUNT_LEAK_BLOCKS(blocks[turn], other, other, other);
    }
    printf("lost %ld bytes in %ld blocks\n", bytes[1] - bytes[0], blocks[1] - blocks[0]);
}
