// build: -O2 -g
// Throws through two frames, ten times. A function that is inlined calls one that is not.
#include "burn.h"

volatile int sink;

struct Guard {
    [[gnu::always_inline]] ~Guard() { burn(5); }
};

[[gnu::noipa]] void thrower() { throw 1; }

[[gnu::noipa]] void middle() {
    const Guard guard;
    thrower();
}

[[gnu::always_inline]] inline void inlined() { __asm__ volatile("nop\nnop\nnop"); }  // <- nops

[[gnu::noipa]] void catcher() {
    try {
        middle();
    } catch (int) {
        burn(7);
    }
    inlined();
    sink = 1;
}

int main() {
    for (int i = 0; i < 10; i++) catcher();
    burn(9);
    sink = 0;
}
