// build: -O1
// The program owns its fs and gs bases, as Wine and WebAssembly runtimes need: in each thread,
// across signals and forks, and whichever way they are set.
#include "../checks.h"

#include <asm/prctl.h>
#include <sys/auxv.h>

static __thread long block[4];

static long seven(void) { return 7; }

static void check_gs(long* base) {
    long value;
    CHECK(syscall(SYS_arch_prctl, ARCH_GET_GS, &value) == 0 && value == (long)base);
    __asm__ volatile("movq $5, %%gs:0; addq $2, %%gs:(,%1,8); mov %%gs:0, %0"
                     : "=r"(value)
                     : "r"(0L)
                     : "memory");
    CHECK(value == 7 && base[0] == 7);
    base[1] = (long)seven;
    __asm__ volatile("sub $128, %%rsp; call *%%gs:8; add $128, %%rsp" : "=a"(value)::"memory");
    EQUAL(value, 7);
}

static long* main_block;
static void check_inherited(void) { check_gs(main_block); }
static void on_signal(int number, siginfo_t* info, void* context) { check_gs(block); }

static void* in_thread(void* unused) {
    check_inherited();
    CHECK(syscall(SYS_arch_prctl, ARCH_SET_GS, block) == 0);
    raise(SIGUSR1);
    return NULL;
}

// Each gives fs another base, makes a system call, runs new code, and reads through fs.
long swap_by_call(long*base, long old), swap_by_instruction(long*base, long old);
ASM(R"(
swap_by_call:
    mov %rsi, %r8; mov %rdi, %rsi; mov $0x1002, %edi; mov $158, %eax; syscall
    call 1f; mov %rax, %rdx
    mov %r8, %rsi; mov $158, %eax; syscall
    mov %rdx, %rax; ret
swap_by_instruction:
    wrfsbase %rdi; mov $110, %eax; syscall
    call 1f; rdfsbase %rcx; sub %rdi, %rcx; add %rcx, %rax
    wrfsbase %rsi; ret
1:  mov %fs:8, %rax; ret
)");

int main(void) {
    long base = -1, other[2] = {0, 33};
    CHECK(syscall(SYS_arch_prctl, ARCH_GET_GS, &base) == 0 && base == 0);
    CHECK(syscall(SYS_arch_prctl, ARCH_GET_FS, &base) == 0 && base == (long)pthread_self());
    EQUAL(swap_by_call(other, base), 33);

    CHECK(syscall(SYS_arch_prctl, ARCH_SET_GS, main_block = block) == 0);
    handle(SIGUSR1, on_signal, 0);
    join(start_thread(in_thread, NULL));
    raise(SIGUSR1);
    EQUAL(in_child(check_inherited), 0);

    enum { HAS_BASE_INSTRUCTIONS = 2 };
    if (getauxval(AT_HWCAP2) & HAS_BASE_INSTRUCTIONS) {
        EQUAL(swap_by_instruction(other, base), 33);
        __asm__ volatile("rdgsbase %0; wrgsbase %1" : "=&r"(base) : "r"(other));
        EQUAL(base, block);
        check_gs(other);
    }
    puts("ok");
}
