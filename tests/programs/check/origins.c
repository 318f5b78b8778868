// build: -O0 -g -w -pthread -fno-builtin
// Where an uninitialised value came from, however far it was carried.
#include "scenarios.h"

#include <valgrind/memcheck.h>

SCENARIO(heap) {
    int* first = malloc(8);   // @first
    int* second = malloc(8);  // @second
    DECIDE(first[1]);         // <- Conditional jump; created by a heap allocation; @first
    first[0] = 3;
    DECIDE(first[0] * 5 + second[0]);  // <- Conditional jump; created by a heap allocation; @second
    first[1] = second[1];
    DECIDE(first[1]);  // <- Conditional jump; created by a heap allocation; @second
}

APART static int from_a_frame(void) {  // @frame
    int local[100];
    return HIDE(local)[5];
}

SCENARIO(stack) {
    DECIDE(from_a_frame());  // <- Conditional jump; created by a stack allocation; @frame
}

static void* pass_on(void* block) { return (void*)(*(long*)block * 3); }

SCENARIO(far_away) {
    NOT_FOR_PEER;
    struct Record { long values[8]; } *source = malloc(64), copy;  // @far
    copy = *source;
    long* moved = memcpy(calloc(1, 64), &copy, 64);
    free(source);
    moved = realloc(moved, 1000);  // @grown
    DECIDE(join(start_thread(pass_on, moved + 3)));  // <- Conditional jump; a heap allocation; @far
    DECIDE(moved[100]);                              // <- Conditional jump; a heap allocation; @grown
}

SCENARIO(addresses_and_system_calls) {
    static char table[256];
    unsigned char* block = malloc(4);  // @indices
    sink = table[block[0]];            // <- Use of uninitialised value; a heap allocation; @indices
    table[7] = block[1];
    write(open("/dev/null", O_WRONLY), table, 8);  // <- Syscall param write(buf); a heap allocation; @indices
}

SCENARIO(request) {
    long value = 1;
    VALGRIND_MAKE_MEM_UNDEFINED(&value, 8);  // @request
    DECIDE(READ(long, &value));              // <- Conditional jump; created by a client request; @request
}

SCENARIO(stored_over_other_undefined_bits) {
    double* number = malloc(8);  // @number
    volatile double spilled;
    spilled = *number * 2;
    DECIDE((long)spilled);  // <- Conditional jump; created by a heap allocation; @number
}
