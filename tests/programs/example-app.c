// build: -O1 -g
// The program of the help's examples. It computes for a moment in `parse`, and frees its memory.
#include <stdlib.h>

__attribute__((noinline)) int parse(int rounds) {
    volatile int* sum = calloc(1, sizeof *sum);
    for (int i = 0; i < rounds; ++i) *sum ^= i;
    const int result = *sum;
    free((void*)sum);
    return result;
}

int main(int argc, char** argv) {
    return parse(argc > 1 && argv[1][0] == '+' ? 60000000 : 1000) < 0;
}
