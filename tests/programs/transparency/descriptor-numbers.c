// build: -O2 -g -D_GNU_SOURCE
// Started with only 0, 1 and 2 open, it must get descriptors 3, 4, 5... in order. It then
// closes everything above 2, reuses the numbers and allocates, without forking.
// Its files must stay empty. Prints "ok".
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

enum { LIMIT = 64 };

static int open_in_order(void) {
    int in_order = 1;
    for (int fd = 3; fd < LIMIT; fd++) in_order &= memfd_create("data", 0) == fd;
    return in_order;
}

int main(void) {
    int low_numbers_were_free = open_in_order();
    CHECK(close_range(3, ~0U, 0) == 0);
    CHECK(open_in_order());
    for (int i = 0; i < 20000; i++) {
        void* volatile block = malloc(1 + i % 500);
        free(block);
    }
    for (int fd = 3; fd < LIMIT; fd++) CHECK(lseek(fd, 0, SEEK_END) == 0);
    CHECK(low_numbers_were_free);
    puts("ok");
}
