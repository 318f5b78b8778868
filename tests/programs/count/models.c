// build: -O1 -g -fno-inline
// Work whose misses and mispredictions are known, for caches of 64-byte lines.
#include <stdint.h>

#include "burn.h"

enum { LINES = 4096 };
static char memory[2][LINES * 64] __attribute__((aligned(4096)));

// Each touches the first byte of so many lines.
void read_lines(char* start, long lines);
void write_lines(char* start, long lines);
ASSEMBLY_FUNCTION(read_lines, "1: movb (%rdi), %al\nadd $64, %rdi\nsub $1, %rsi\njnz 1b\nret");
ASSEMBLY_FUNCTION(write_lines, "1: movb %al, (%rdi)\nadd $64, %rdi\nsub $1, %rsi\njnz 1b\nret");

static void cold_reads(void) { read_lines(memory[0], LINES); }
static void warm_reads(void) { read_lines(memory[0], LINES); }
static void cold_writes(void) { write_lines(memory[1], LINES); }

// One conditional jump, on the lowest bit.
void decide(uint64_t bits);
ASSEMBLY_FUNCTION(decide, "test $1, %dil\njz 1f\nnop\n1: ret");

static void by_chance(void) {
    uint64_t state = 1;
    for (int i = 0; i < 20000; i++) decide((state = state * 6364136223846793005 + 1) >> 40);
}

static void by_rule(void) {
    for (int i = 0; i < 20000; i++) decide(1);
}

void dispatch(void (*target)(long));
ASSEMBLY_FUNCTION(dispatch, "mov %rdi, %rax\nmov $1, %edi\njmp *%rax");
static void idle(long unused) { __asm__ volatile("" : : "r"(unused)); }

int main(void) {
    cold_reads();
    warm_reads();
    cold_writes();
    by_chance();
    by_rule();
    for (int i = 0; i < 1000; i++) dispatch(i % 2 != 0 ? burn : idle);
}
