// build: -O1 -Wl,-z,lazy,-z,norelro
// variants: -fcf-protection -Wl,-z,ibtplt; -fuse-ld=lld
// A hooking library changes where a call through the linkage table goes, after it has been made.
#include "../checks.h"

#include <link.h>

static pid_t hook(void) { return -5; }

static void** slot_of(const char* name) {
    long tags[DT_NUM] = {};
    for (const Elf64_Dyn* entry = _DYNAMIC; entry->d_tag; entry++) {
        if (entry->d_tag < DT_NUM) tags[entry->d_tag] = entry->d_un.d_val;
    }
    for (const Elf64_Rela* relocation = (void*)tags[DT_JMPREL];; relocation++) {
        const Elf64_Sym* symbol = (Elf64_Sym*)tags[DT_SYMTAB] + ELF64_R_SYM(relocation->r_info);
        if (strcmp((char*)tags[DT_STRTAB] + symbol->st_name, name) == 0)
            return (void**)(_r_debug.r_map->l_addr + relocation->r_offset);
    }
}

APART static pid_t by_call(void) { return getppid() + 1; }
__attribute__((noipa, optimize("O2"))) static pid_t by_jump(void) { return getppid(); }

int main(void) {
    void **slot = slot_of("getppid"), *unbound = *slot;
    for (int turn = 0; turn < 300; turn++) {
        if (turn % 100 == 0) *slot = turn == 100 ? (void*)hook : unbound;
        const pid_t wanted = turn / 100 == 1 ? -5 : syscall(SYS_getppid);
        EQUAL(by_call(), wanted + 1);
        EQUAL(by_jump(), wanted);
    }
    puts("ok");
}
