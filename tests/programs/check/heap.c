// build: -O0 -g -w -fno-builtin -pthread
// Faults that every C allocator's users can make, and correct uses that come close to them.
#include "scenarios.h"

#include <malloc.h>

static char global[64];

SCENARIO(overrun) {
    char* block = malloc(40);  // @overrun
    WRITE(int, block + 36);
    WRITE(int, block + 40);  // <- Invalid write of size 4; 0 bytes after a block of size 40; @overrun
    READ(char, block + 55);  // <- Invalid read of size 1; 15 bytes after a block of size 40
    READ(int, block + 38);   // <- Invalid read of size 4; 38 bytes inside a block of size 40
    free(block);
}

SCENARIO(underrun) {
    char* block = calloc(3, 7);
    READ(char, block - 1);    // <- Invalid read of size 1; 1 bytes before a block of size 21
    WRITE(long, block - 16);  // <- Invalid write of size 8; 16 bytes before a block of size 21
    free(block);
}

SCENARIO(empty_block) {
    char *block = malloc(0), *other = malloc(0);
    CHECK(block && other && block != other);
    READ(char, block);  // <- Invalid read of size 1; 0 bytes after a block of size 0
    free(block), free(other), free(NULL);
}

SCENARIO(use_after_free) {
    char* block = strdup("some text");  // @copied
    free(block);                        // @freed
    READ(short, block + 2);
    // <- Invalid read of size 2; 2 bytes inside a block of size 10 free'd; @copied; @freed
    WRITE(char, block + 9);  // <- Invalid write of size 1; 9 bytes inside a block of size 10 free'd
}

SCENARIO(reallocation) {
    char* old = memset(malloc(100), 7, 100);
    char* grown = realloc(old, 101);  // @grown
    EQUAL(grown[99], 7);
    READ(char, old);  // <- Invalid read of size 1; 0 bytes inside a block of size 100 free'd; @grown
    char* shrunk = realloc(grown, 10);
    EQUAL(shrunk[9], 7);
    READ(char, shrunk + 10);  // <- Invalid read of size 1; 0 bytes after a block of size 10
    shrunk = reallocarray(shrunk, 5, 3);
    WRITE(char, shrunk + 15);  // <- Invalid write of size 1; 0 bytes after a block of size 15
    free(shrunk);
}

SCENARIO(aligned_blocks) {
    char *first = memalign(256, 10), *second = aligned_alloc(64, 128), *third, *fourth = valloc(5);
    EQUAL(posix_memalign((void**)&third, 1 << 16, 33), 0);
    EQUAL((long)first % 256 + (long)second % 64 + (long)third % 65536 + (long)fourth % PAGE, 0);
    READ(char, first + 10);    // <- Invalid read of size 1; 0 bytes after a block of size 10
    READ(char, second - 1);    // <- Invalid read of size 1; 1 bytes before a block of size 128
    WRITE(char, third + 33);   // <- Invalid write of size 1; 0 bytes after a block of size 33
    WRITE(char, fourth + 5);   // <- Invalid write of size 1; 0 bytes after a block of size 5
    free(first), free(second), free(third), free(fourth);
}

SCENARIO(usable_size) {
    char* block = malloc(13);
    memset(block, 0, malloc_usable_size(block));
    free(block);
}

SCENARIO(double_free) {
    char* block = malloc(24);  // @twice
    free(block);               // @first_free
    free(block);  // <- Invalid free(); 0 bytes inside a block of size 24 free'd; @twice; @first_free
    sink = (long)realloc(block, 48);  // <- Invalid free(); 0 bytes inside a block of size 24 free'd
    EQUAL(sink, 0);
}

SCENARIO(frees_of_no_block) {
    char local[32], *block = malloc(64), *page = (char*)map(PAGE, RW);
    free(block + 16);    // <- Invalid free(); 16 bytes inside a block of size 64 alloc'd
    free(block + 1);     // <- Invalid free(); 1 bytes inside a block of size 64 alloc'd
    free(block + 64);    // <- Invalid free(); 0 bytes after a block of size 64
    free(HIDE(local));   // <- Invalid free(); on thread *'s stack
    free(global + 8);    // <- Invalid free(); 8 bytes inside data symbol "global"
    free(page);          // <- Invalid free()
    free((void*)16);     // <- Invalid free(); not stack'd, malloc'd or (recently) free'd
    free((void*)-4096);  // <- Invalid free(); not stack'd, malloc'd or (recently) free'd
    WRITE(long, block + 56);
    free(block);
}

SCENARIO(negative_sizes) {
    char* block = malloc(8);
    CHECK(!malloc(HIDE(-1L)));          // <- 'size' of function malloc has a fishy; -1
    CHECK(!calloc(1, HIDE(-8L)));       // <- 'size' of function calloc has a fishy; -8
    CHECK(!realloc(block, HIDE(-2L)));  // <- 'size' of function realloc has a fishy; -2
    WRITE(long, block);
    free(block);
}

SCENARIO(impossible_sizes) {
    errno = 0;
    CHECK(!malloc(HIDE(1L << 62)));
    EQUAL(errno, ENOMEM);
    CHECK(!calloc(HIDE(1L << 40), 1L << 40));
}

SCENARIO(library_routines) {
    char *block = memset(malloc(10), 'x', 10), room[32] = "";
    memcpy(room, block, 11);         // <- Invalid read; 0 bytes after a block of size 10 OR inside
    strcpy(block, "0123456789");     // <- Invalid write; 0 bytes after a block of size 10
    strncpy(room + 2, room, 8);      // <- Source and destination overlap in strncpy
    free(block);
    FAILS(write(-1, room, 1), EBADF);
    int sink_file = open("/dev/null", O_WRONLY);
    write(sink_file, block, 4);  // <- write(buf) points to unaddressable; of size 10 free'd
    close(sink_file);
}
