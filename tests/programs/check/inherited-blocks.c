// build: -O0 -g
// Allocates 10 blocks of 100 bytes. Each of 3 children frees them, and a block of 7 of its own.
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
    void *blocks[10];
    int is_child = 0;
    for (int i = 0; i < 10; ++i) blocks[i] = malloc(100);
    for (int i = 0; i < 3 && !is_child; ++i) {
        is_child = fork() == 0;
        wait(NULL);
    }
    if (is_child) free(malloc(7));
    for (int i = 0; i < 10; ++i) free(blocks[i]);
}
