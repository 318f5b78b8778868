// build: -O1
// Runtimes that bypass libc read the auxiliary vector from /proc.
#include "../checks.h"

#include <sys/auxv.h>

int main(void) {
    Elf64_auxv_t entries[64];
    CHECK(read_file("/proc/self/auxv", (char*)entries, sizeof entries) > 0);
    for (const Elf64_auxv_t* entry = entries; entry->a_type; entry++) {
        if (entry->a_type != AT_HWCAP) EQUAL(entry->a_un.a_val, getauxval(entry->a_type));
    }
    puts("ok");
}
