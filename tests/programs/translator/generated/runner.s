# The start of a generated program. For each address in `turns`, it reads a state from standard input,
# loads it, calls that address, and writes the state that results to standard output.
# HAS_AVX and HAS_AVX512 say which vector registers there are. tests/e2e/sequences.py has the rest.
# With FORBIDS_DATA, a checker is told that `data` must not be touched.
    .bss
    .balign 4096
state:
data:      .skip 2048
stack:     .skip 1024
vectors:   .skip 32 * 64
masks:     .skip 8 * 8
registers: .skip 16 * 8
flags:     .skip 8
mxcsr:     .skip 8
state_end:
next_turn: .skip 8
    .data
request:   .quad 0x4d430000, data, stack-data, 0, 0, 0

.macro move_state mnemonic, register, place, is_load
    .if \is_load
    \mnemonic \place(%rip), %\register
    .else
    \mnemonic %\register, \place(%rip)
    .endif
.endm

.macro move_registers is_load
    .set place, 0
    .irp name, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    move_state mov, \name, registers+place, \is_load
    .set place, place + 8
    .endr
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    .if HAS_AVX512
    move_state vmovdqu64, zmm\n, vectors+64*\n, \is_load
    .if \n < 8
    move_state kmovq, k\n, masks+8*\n, \is_load
    .endif
    .elseif HAS_AVX && \n < 16
    move_state vmovdqu, ymm\n, vectors+64*\n, \is_load
    .elseif \n < 16
    move_state movdqu, xmm\n, vectors+64*\n, \is_load
    .endif
    .endr
.endm

.macro system_call number, first, second, third=0
    mov $\number, %eax
    mov $\first, %edi
    lea \second(%rip), %rsi
    mov $\third, %edx
    syscall
.endm

    .text
    .globl _start
    .type _start, @function
_start:
    system_call 158, 0x1002, data+64   # arch_prctl(ARCH_SET_FS)
    system_call 158, 0x1001, data+128  # arch_prctl(ARCH_SET_GS)
    lea turns(%rip), %rax
    mov %rax, next_turn(%rip)
1:  system_call 0, 0, state, state_end-state
    test %eax, %eax
    jz 2f
    .if FORBIDS_DATA
    # VALGRIND_MAKE_MEM_NOACCESS, by the sequence in valgrind.h.
    lea request(%rip), %rax
    rol $3, %rdi; rol $13, %rdi; rol $61, %rdi; rol $51, %rdi; xchg %rbx, %rbx
    .endif
    lea stack+768(%rip), %rsp
    push flags(%rip)
    mov next_turn(%rip), %rax
    addq $8, next_turn(%rip)
    mov (%rax), %rax
    mov %rax, flags(%rip)
    popf
    mov %rsp, registers+4*8(%rip)
    ldmxcsr mxcsr(%rip)
    move_registers 1
    call *flags(%rip)
    move_registers 0
    stmxcsr mxcsr(%rip)
    # The sequence's stack is left as it is, and the flags may be undefined in part.
    lea flags+8(%rip), %rsp
    pushf
    system_call 1, 1, state, state_end-state
    jmp 1b
2:  system_call 231, 0, state
    .size _start, . - _start
