// build: -O1
// variants: -no-pie; -static; -static-pie
// The auxiliary vector follows the environment, and describes the program and its interpreter.
#include "../checks.h"

#include <link.h>
#include <sys/auxv.h>

extern const Elf64_Ehdr __ehdr_start;
extern char _start[];

static int find_interpreter(struct dl_phdr_info* module, size_t size, void* base) {
    if (strstr(module->dlpi_name, "ld-linux")) *(long*)base = module->dlpi_addr;
    return 0;
}

int main(int count, char** words, char** variables) {
    while (*variables) variables++;
    unsigned long types = 0;
    for (const Elf64_auxv_t* entry = (void*)(variables + 1); entry->a_type; entry++)
        types |= 1ul << entry->a_type;
    printf("types %lx\n", types);
    const int plain[] = {AT_PAGESZ, AT_CLKTCK, AT_HWCAP, AT_HWCAP2, AT_FLAGS,      AT_UID,
                         AT_EUID,   AT_GID,    AT_EGID,  AT_SECURE, AT_MINSIGSTKSZ};
    for (size_t i = 0; i < COUNT(plain); i++) printf("%d: %lx\n", plain[i], getauxval(plain[i]));
    printf("%s %s\n", (char*)getauxval(AT_PLATFORM), (char*)getauxval(AT_EXECFN));

    EQUAL(getauxval(AT_ENTRY), _start);
    EQUAL(getauxval(AT_PHDR), (char*)&__ehdr_start + __ehdr_start.e_phoff);
    EQUAL(getauxval(AT_PHNUM), __ehdr_start.e_phnum);
    EQUAL(getauxval(AT_PHENT), sizeof(Elf64_Phdr));
    CHECK(memcmp((void*)getauxval(AT_RANDOM), (char[16]){0}, 16) != 0);
    CHECK(memcmp((void*)getauxval(AT_SYSINFO_EHDR), ELFMAG, SELFMAG) == 0);
    long interpreter = 0;
    dl_iterate_phdr(find_interpreter, &interpreter);
    EQUAL(getauxval(AT_BASE), interpreter);
    puts("ok");
}
