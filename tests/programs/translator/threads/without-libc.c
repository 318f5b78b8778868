// build: -O1
// A thread made by the bare system call, as Go and musl make theirs. It inherits registers and the
// rounding mode, has no thread pointer, and unmaps its own stack before it exits.
#include "../checks.h"

#include <linux/futex.h>
#include <xmmintrin.h>

long seen[4];
long start_bare(long flags, void* stack_end, int* parent_tid, int* child_tid, long thread_pointer);

ASM(R"(
start_bare:
    mov %rcx, %r10; mov $77, %r9d; movq %r9, %xmm5
    mov $56, %eax; syscall
    test %eax, %eax; jz 1f
    ret
1:  mov %r9, seen(%rip); movq %xmm5, seen+8(%rip); stmxcsr seen+16(%rip); mov %rsp, seen+24(%rip)
    call 3f
    lea -4096(%rsp), %rdi; mov $4096, %esi; mov $11, %eax; syscall
    lea 2f(%rip), %rax; jmp *%rax
2:  xor %edi, %edi; mov $60, %eax; syscall
3:  ret
)");

int main(void) {
    const long flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
                       CLONE_SYSVSEM | CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;
    _mm_setcsr(0x5f80);
    for (int turn = 0; turn < 100; turn++) {
        int tid;
        unsigned char* stack = map(PAGE, RW);
        memset(seen, 0, sizeof seen);
        const long thread = start_bare(flags, stack + PAGE, &tid, &tid, 0);
        CHECK(thread > 0);
        while (__atomic_load_n(&tid, __ATOMIC_ACQUIRE))
            syscall(SYS_futex, &tid, FUTEX_WAIT, thread, 0);
        CHECK(seen[0] == 77 && seen[1] == 77 && seen[2] == 0x5f80 && seen[3] == (long)stack + PAGE);
    }
    puts("ok");
}
