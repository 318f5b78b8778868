#include "translator/support/program_memory.h"

#include "translator/support/memory.h"

extern "C" {
bool guarded_copy(void* to, const void* from, size_t size);
bool guarded_xrstor(const void* area, uint64_t features);
extern const char guarded_recovery[];
}

asm(R"(
    .text
guarded_copy:
    jmp 2f
1:  mov (%rsi), %rax
    mov %rax, (%rdi)
    add $8, %rsi
    add $8, %rdi
2:  sub $8, %rdx
    jae 1b
    add $8, %rdx
    jz 4f
3:  movzbl (%rsi), %eax
    mov %al, (%rdi)
    inc %rsi
    inc %rdi
    dec %rdx
    jnz 3b
4:  mov $1, %eax
    ret
guarded_xrstor:
    mov %esi, %eax
    mov %rsi, %rdx
    shr $32, %rdx
    xrstor64 (%rdi)
    jmp 4b
guarded_recovery:
    xor %eax, %eax
    ret
)");

namespace sonde::translator {

bool copy_guarded(void* to, const void* from, size_t size) { return guarded_copy(to, from, size); }

bool restore_vectors_guarded(const void* xsave_area, uint64_t features) {
    return guarded_xrstor(xsave_area, features);
}

uint64_t recovery_from(uint64_t pc) {
    const uint64_t recovery = address_of(guarded_recovery);
    return pc >= address_of(guarded_copy) && pc < recovery ? recovery : 0;
}

bool read_program_text(uint64_t address, std::span<char> buffer) {
    for (char& letter : buffer) {
        if (&letter == &buffer.back() || !read_program(address++, letter)) {
            letter = '\0';
            break;
        }
        if (letter == '\0') return true;
    }
    return false;
}

}  // namespace sonde::translator
