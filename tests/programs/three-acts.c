// build: -O2 -g
// Usage: three-acts [pause]. Three functions in turn use 100 ms of CPU time and keep 1,000 bytes.
// Before each, and at the end, it prints its process id and waits for a line or the end of the input.
// With an argument, it pauses the recording for the second.
#include <sonde.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static void* volatile kept[3];

__attribute__((always_inline)) static inline void act(int number) {
    for (const clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
        for (volatile int i = 0; i < 100000; i++) {
        }
    kept[number] = malloc(1000);
}

__attribute__((noipa)) static void first(void) { act(0); }
__attribute__((noipa)) static void second(void) { act(1); }
__attribute__((noipa)) static void third(void) { act(2); }

static void take_turn(void) { dprintf(STDOUT_FILENO, "%d\n", getpid()), getchar(); }

int main(int argc, char** argv) {
    take_turn();
    first();
    take_turn();
    if (argc > 1) sonde_pause();
    second();
    if (argc > 1) sonde_resume();
    take_turn();
    third();
    take_turn();
    return 0;
}
