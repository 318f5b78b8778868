// build: -O1 -mcmodel=medium
// variants: -no-pie
// Static arrays of several gigabytes, as numerical programs have, leave no room beside the code.
#include "../checks.h"

char large[3L << 30], aligned[PAGE] __attribute__((aligned(1 << 21)));
long small = 1;

int main(void) {
    char* volatile address = aligned;
    EQUAL((long)address % (1 << 21), 0);
    for (size_t i = 0; i < sizeof large; i += 1 << 26) small += ++large[i];
    EQUAL(small, 49);
    puts("ok");
}
