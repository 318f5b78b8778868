// build: -O0 -g
// Loses a block whose last word is also the first of the free chunk after it, to which glibc points.
#include <stdlib.h>
#include <string.h>

static void lose(void) { memset(malloc(5000), 1, 5000); }
static void wipe_stack(void) { memset((char[4096]){0}, 0, 4096); }

int main(void) { return lose(), wipe_stack(), 0; }
