// build: -O0 -g
// Frees 8 MB of small blocks, whose pages a last block keeps in the allocator, and only then
// reaches its largest resident size.
#include <stdlib.h>
#include <string.h>

enum { BLOCKS = 2000, SIZE = 4000 };

static void* blocks[BLOCKS + 1];
static char table[4 << 20];

int main(void) {
    for (int i = 0; i <= BLOCKS; i++) blocks[i] = memset(malloc(SIZE), 1, SIZE);
    for (int i = 0; i < BLOCKS; i++) free(blocks[i]);
    memset(table, 1, sizeof table);
}
