// build: -O1
// Code is run through one mapping and written through another, by a child, or through its file.
#include "../checks.h"

static unsigned char* writable;

static void write_in_child(void) { write_return(writable, 1000); }

int main(void) {
    const int file = memfd_create("code", 0);
    CHECK(ftruncate(file, 2 * PAGE) == 0);
    writable = mmap(NULL, PAGE, RW, MAP_SHARED, file, PAGE);
    unsigned char* code = mmap(NULL, PAGE, PROT_NONE, MAP_SHARED, file, PAGE);
    CHECK(mprotect(code, PAGE, RX) == 0);
    for (int turn = 0; turn < 200; turn++) {
        write_return(writable, turn / 4);
        EQUAL(run(code), turn / 4);
    }
    EQUAL(in_child(write_in_child), 0);
    EQUAL(run(code), 1000);
    EQUAL(pwrite(file, &(int){2000}, 4, PAGE + 1), 4);
    EQUAL(run(code), 2000);
    puts("ok");
}
