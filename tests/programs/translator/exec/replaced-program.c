// build: -O1
// A server whose file was upgraded while it ran starts its old self through /proc.
#include "../checks.h"

static char bytes[1 << 20];

int main(int count, char** words) {
    if (count == 1) {
        write_file("server", bytes, read_file(words[0], bytes, sizeof bytes), 0700);
        execl("./server", "server", "first", NULL);
    } else if (count == 2) {
        write_file("server", "#!/bin/false\n", 13, 0700);
        execl("/proc/self/exe", "server", "first", "second", NULL);
    } else {
        puts("ok");
    }
}
