// build: -O1 -fsanitize=address
// AddressSanitizer claims fixed parts of the address space. At exit it stops the program's threads
// from a task that shares their memory.
#include "../checks.h"

static void* copy(void* text) { return strdup(text); }
static void overrun(void) { close(2), ((volatile char*)copy("ab"))[3] = 1; }

int main(void) {
    EQUAL(in_child(overrun), 1);
    char* text = (char*)join(start_thread(copy, "ok"));
    puts(text);
    free(text);
}
