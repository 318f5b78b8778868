// build: -O1 -g -fno-inline -fno-optimize-sibling-calls
// `cheap` calls `spin` 99 times and `dear` once, for nearly all its cost. `ping` and `pong` call each
// other, 6 and 5 times. `descend` calls itself 4 times. `by_pointer` is called 3 times. The argument
// scales the work.
#include <stdlib.h>

static volatile long sink;

void spin(long turns) {
    for (long i = 0; i < turns; i++) sink += i;  // <- here
}

void cheap(void) {
    for (int i = 0; i < 99; i++) spin(1);
}

void dear(long turns) {
    spin(turns);  // <- call
}

void pong(int n);

void ping(int n) {
    spin(100);
    if (n > 0) pong(n - 1);
}

void pong(int n) {
    spin(200);
    ping(n - 1);
}

void descend(int n) {
    spin(300);
    if (n > 0) descend(n - 1);
}

void by_pointer(void) { sink = 1; }
void (*volatile pointer)(void) = by_pointer;

int main(int argc, char** argv) {
    cheap();
    dear(argc > 1 ? atol(argv[1]) : 100000);
    ping(10);
    descend(4);
    for (int i = 0; i < 3; i++) pointer();
#ifdef LONGER
    cheap();
#endif
    return 0;
}
