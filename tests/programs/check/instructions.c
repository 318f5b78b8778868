// build: -O0 -g -w -mno-red-zone
// Instructions whose accesses are not those of one plain operand.
#include "scenarios.h"

#define STRING(text, to, from, count)                                                   \
    ({                                                                                  \
        char *to_ = (to), *from_ = (from);                                              \
        long left_ = (count), value_ = 0;                                               \
        __asm__ volatile(text "; cld" : "+D"(to_), "+S"(from_), "+c"(left_), "+a"(value_) \
                         : : "memory", "cc");                                           \
        sink = value_;                                                                  \
        left_;                                                                          \
    })
// `address` is in rdi and `number` in rsi. Gives rax.
#define RUN(text, address, number)                                                       \
    ({                                                                                   \
        long result_ = 0;                                                                \
        __asm__ volatile(text : "+a"(result_) : "D"(address), "S"((long)(number))        \
                         : "rcx", "rdx", "rbx", "xmm0", "xmm1", "xmm2", "memory", "cc"); \
        sink = result_;                                                                  \
    })

static char room[1 << 16];

static char* filled(size_t size, int byte) { return memset(malloc(size), byte, size); }

SCENARIO(strings_upwards) {
    char* block = filled(40, 1);
    STRING("rep movsb", block, room, 40), STRING("rep movsq", room, block, 5);
    STRING("rep stosb", block + 40, 0, 0), STRING("rep movsb", NULL, NULL, 0);
    EQUAL(STRING("rep movsb", block, room, 43), 0);  // <- Invalid write of size 1; 0 bytes after
    STRING("rep movsq", room, block, 6);             // <- Invalid read of size 8; 0 bytes after
    STRING("rep stosl", block + 2, 0, 10);           // <- Invalid write of size 4; 38 bytes inside
    STRING("rep stosw", block - 2, 0, 4);            // <- Invalid write of size 2; 2 bytes before
    STRING("lodsl", 0, block + 40, 0);               // <- Invalid read of size 4; 0 bytes after
    STRING("stosb", block - 1, 0, 0);                // <- Invalid write of size 1; 1 bytes before
    STRING("movsw", block + 39, block, 0);           // <- Invalid write of size 2; 39 bytes inside
}

SCENARIO(strings_downwards) {
    char* block = filled(40, 1);
    STRING("std; rep movsb", block + 39, room + 99, 40), STRING("std; rep stosq", block + 32, 0, 5);
    STRING("std; rep movsb", block + 39, room + 99, 44);  // <- Invalid write of size 1; 1 bytes before
    STRING("std; rep movsl", room + 99, block + 36, 11);  // <- Invalid read of size 4; 4 bytes before
    STRING("std; rep stosq", block + 40, 0, 3);           // <- Invalid write of size 8; 0 bytes after
}

SCENARIO(long_strings) {
    char* block = filled(50001, 1);
    STRING("rep movsb", room, block, 50001);
    STRING("rep stosb", block, 0, 50002);  // <- Invalid write of size 1; 0 bytes after
    memset(room, 0, sizeof room);
}

SCENARIO(scans_stop_at_a_match) {
    char *block = filled(20, 1), *other = filled(24, 1);
    block[19] = 0;
    EQUAL(STRING("repne scasb", block, 0, -1), -21);
    EQUAL(STRING("repe cmpsb", block, other, 1000), 980);
    block[19] = 1, block[0] = 0;
    EQUAL(STRING("std; repne scasb", block + 19, 0, 1000), 980);
    STRING("repne scasb", block + 1, 0, 20);         // <- Invalid read of size 1; 0 bytes after a block of size 20
    STRING("repe cmpsb", block + 1, other, 20);      // <- Invalid read of size 1; 0 bytes after a block of size 20
    STRING("repe cmpsb", other, block + 1, 20);      // <- Invalid read of size 1; 0 bytes after a block of size 20
    STRING("std; repne scasb", other + 3, 0, 5);     // <- Invalid read of size 1; 1 bytes before
}

SCENARIO(bit_offsets_move_the_address) {
    char* block = filled(32, 0);
    RUN("btq %%rsi, (%%rdi); setc %%al", block, 255);
    RUN("btsl %%esi, (%%rdi)", block + 32, -1), RUN("btrw %%si, (%%rdi)", block - 8, 64);
    RUN("btq $255, (%%rdi); setc %%al", block + 24, 0);
    RUN("btq %%rsi, (%%rdi); setc %%al", block, 256);  // <- Invalid read; 0 bytes after
    RUN("btl %%esi, (%%rdi); setc %%al", block, -1);   // <- Invalid read; bytes before
}

SCENARIO(table_lookup) {
    NOT_FOR_PEER;
    char* block = filled(200, 0);
    RUN("mov %%rdi, %%rbx; mov $0x1c7, %%eax; xlat", block, 0);
    RUN("mov %%rdi, %%rbx; mov $200, %%eax; xlat", block, 0);  // <- Invalid read of size 1; 0 bytes after
}

SCENARIO(addresses_that_are_not_accessed) {
    char* block = filled(16, 0);
    free(block);
    RUN("lea 8(%%rdi), %%rax; nopl (%%rdi); nopw 0(%%rdi,%%rdi)", block, 0);
    RUN("prefetcht0 (%%rdi); prefetchnta (%%rdi); prefetchw (%%rdi); prefetcht1 0", block, 0);
}

SCENARIO(conditional_move_always_loads) {
    char* block = filled(16, 0);
    RUN("test %%esi, %%esi; cmovne (%%rdi), %%rax", block + 16, 0);  // <- Invalid read of size 8
}

APART static long answer(void) { return 42; }

SCENARIO(transfers_through_memory) {
    Function** slot = malloc(8);
    *slot = answer;
    free(slot);
    EQUAL(RUN("call *(%%rdi)", slot, 0), 42);  // <- Invalid read of size 8; 0 bytes inside a block of size 8 free'd
    void** label = malloc(8);
    RUN("lea 1f(%%rip), %%rax; mov %%rax, 8(%%rdi); jmp *8(%%rdi); ud2; 1:", label, 0);
    // <- Invalid write of size 8; 0 bytes after
    // <- Invalid read of size 8; 0 bytes after
}

SCENARIO(flags_outlive_an_error) {
    char* block = filled(8, 0);
    for (long flags = 0; flags <= ARITHMETIC_FLAGS; flags += ARITHMETIC_FLAGS) {
        RUN("push %%rsi; popf; movb $1, 8(%%rdi); pushf; pop %%rax", block, flags);  // <- Invalid write
        EQUAL(sink & ARITHMETIC_FLAGS, flags);
    }
}

SCENARIO(address_from_the_same_block) {
    char **table = malloc(16), *block = filled(8, 0);
    table[0] = (char*)table, table[1] = block;
    RUN("mov %%rdi, %%rax; mov (%%rax), %%rax; mov 8(%%rax), %%rax; mov (%%rax), %%rax", table, 0);
    RUN("mov (%%rdi), %%rax; mov 8(%%rax), %%rax; mov 8(%%rax), %%rax", table, 0);
    // <- Invalid read of size 8; 0 bytes after a block of size 8
}

// Checks of neighbouring fields may be merged, but a gap between the fields is not accessed.
SCENARIO(fields_of_two_blocks) {
    char *first = filled(8, 0), *second = filled(8, 0);
    RUN("mov (%%rdi), %%rax; add (%%rdi,%%rsi), %%rax", first, second - first);
    RUN("mov (%%rdi), %%eax; add 4(%%rdi), %%eax; add 8(%%rdi), %%eax", first, 0);
    // <- Invalid read of size 4; 0 bytes after a block of size 8
    RUN("mov (%%rdi), %%eax; test %%esi, %%esi; jz 1f; add 8(%%rdi), %%eax; 1:", first, 0);
}

SCENARIO(saved_state) {
    char* block = aligned_alloc(64, 512);
    RUN("fxsave (%%rdi); fxrstor (%%rdi)", block, 0);
    RUN("fnstenv (%%rdi); fldenv (%%rdi)", block + 512 - 28, 0);
    RUN("fnstenv (%%rdi); fninit", block + 512 - 27, 0);  // <- Invalid write
    RUN("fnsave (%%rdi)", block + 512 - 107, 0);          // <- Invalid write
}

SCENARIO(compress_and_expand) {
    SKIP_WITHOUT("avx512f");
    char* block = filled(12, 0);
    RUN("kmovw %%esi, %%k1; vpcompressd %%zmm0, (%%rdi)%{%%k1%}; vzeroupper", block, 0x8410);
    RUN("kmovw %%esi, %%k1; vpexpandd (%%rdi), %%zmm0%{%%k1%}; vzeroupper", block, 0xe000);
    RUN("kmovw %%esi, %%k1; vpcompressd %%zmm0, (%%rdi)%{%%k1%}; vzeroupper", block, 0x8411);
    // <- Invalid write; of size 12
    RUN("kmovw %%esi, %%k1; vpexpandd (%%rdi), %%zmm0%{%%k1%}; vzeroupper", block, 0xf000);
    // <- Invalid read; of size 12
}

SCENARIO(masked_lanes_on_no_page) {
    SKIP_WITHOUT("avx512bw");
    char* page = (char*)map(2 * PAGE, RW);
    munmap(page + PAGE, PAGE);
    RUN("kmovq %%rsi, %%k1; vmovdqu8 (%%rdi), %%zmm0%{%%k1%}; vzeroupper", page + PAGE - 3, 7);
    RUN("kmovq %%rsi, %%k1; vmovdqu8 %%zmm0, (%%rdi)%{%%k1%}; vzeroupper", 1L << 60, 0);
}
