// build: -O2 -g
// Usage: pairs COUNT. Makes that many malloc/free pairs, from ten places in turn.
#include <stdlib.h>

static void* volatile block;

#define PLACE(n)                                         \
    __attribute__((noipa)) static void place_##n(void) { \
        block = malloc(16 * (n + 1));                    \
        free(block);                                     \
    }

PLACE(0) PLACE(1) PLACE(2) PLACE(3) PLACE(4) PLACE(5) PLACE(6) PLACE(7) PLACE(8) PLACE(9)

int main(int argc, char** argv) {
    for (long left = argc > 1 ? atol(argv[1]) : 0; left > 0; left -= 10) {
        place_0(), place_1(), place_2(), place_3(), place_4();
        place_5(), place_6(), place_7(), place_8(), place_9();
    }
}
