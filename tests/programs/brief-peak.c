// build: -O0 -g
// The peak of 1,100,000 bytes lasts for one event among a million: 100,000 from base and the rest
// from spike. Later, runner_up comes within a byte of it. Only churn's and those two's blocks are
// temporary: overlapping frees each block after the next is made.
#include <stdlib.h>

static void* base(void) { return malloc(100000); }
static void spike(void) { free(malloc(1000000)); }
static void runner_up(void) { free(malloc(999999)); }

static void churn(void) {
    for (int i = 0; i < 100000; i++) free(malloc(1 + i % 5000));
}

static void overlapping(void) {
    void* previous = NULL;
    for (int i = 0; i < 100000; i++) {
        void* next = malloc(10);
        free(previous);
        previous = next;
    }
    free(previous);
}

int main(void) {
    void* kept = base();
    churn();
    spike();
    churn();
    runner_up();
    overlapping();
    free(kept);
}
