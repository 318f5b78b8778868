// Runs each FAULT from known registers until a signal comes, and prints all that the handler sees.
// The program must not be position-independent, so that its addresses repeat.
#pragma once
#include "../checks.h"

struct Fault {
    const char* name;
    const void* code;
};

// The code starts in the middle of a block, after a change to a register and to the flags.
// What follows it reads the flags, since only live ones are exact, and ends in SIGILL.
#define FAULT(name, code)                                         \
    ASM(".pushsection .rodata; 8: .asciz \"" name                 \
        "\"; .popsection\n"                                       \
        ".pushsection faults, \"a\"; .quad 8b, 9f; .popsection\n" \
        "9: add %r14, %r15\n" code "\n lahf; seto %al; ud2")

extern const struct Fault __start_faults[], __stop_faults[];
extern unsigned char writable[], forbidden[], read_only[], stack_page[], hole[], executable[],
    not_executable[], past_the_file[];
void start_fault(const void* code);

ASM(R"(
    .pushsection .bss
    .balign 4096
    .irp name, writable, forbidden, read_only, stack_page, hole, executable, not_executable
\name: .skip 4096
    .endr
past_the_file: .skip 4096
fault_code: .skip 8
    .popsection
start_fault:
    mov %rdi, fault_code(%rip)
    mov $stack_page + 2048, %esp
    .set value, 0x8101010101010101
    .irp name, rax, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    movabs $value, %\name
    .set value, value + 0x0102030405060708
    .endr
    .irp number, 0, 1, 2, 15
    movq %r8, %xmm\number
    .endr
    jmp *fault_code(%rip)
)");

static sigjmp_buf after_fault;
static char fault_report[1024];

static unsigned long digest(const void* memory, size_t size) {
    unsigned long sum = 0;
    for (size_t i = 0; i < size; i++) sum = sum * 31 + ((const unsigned char*)memory)[i];
    return sum;
}

static void report_fault(int number, siginfo_t* info, void* context) {
    static const char* names[] = {"r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15", "rdi",
                                  "rsi", "rbp", "rbx", "rdx", "rax", "rcx", "rsp", "rip"};
    const greg_t* registers = REGISTERS(context);
    const struct _libc_xmmreg* vectors = ((ucontext_t*)context)->uc_mcontext.fpregs->_xmm;
    enum { WRITE_OR_FETCH = 0x12, ALIGNMENT_CHECK = 0x40000 };
    char* end = fault_report;
    end += sprintf(end, "signal=%d code=%d address=%p trap=%lld error=%#llx flags=%#llx", number,
                   info->si_code, info->si_addr, registers[REG_TRAPNO],
                   registers[REG_ERR] & WRITE_OR_FETCH,
                   registers[REG_EFL] & (ARITHMETIC_FLAGS | DIRECTION | TRAP | ALIGNMENT_CHECK));
    for (size_t i = 0; i < COUNT(names); i++)
        end += sprintf(end, " %s=%llx", names[i], registers[i]);
    sprintf(end, " vectors=%lx,%lx data=%lx stack=%lx", digest(vectors, 3 * 16),
            digest(vectors + 15, 16), digest(writable, PAGE), digest(stack_page, PAGE));
    siglongjmp(after_fault, 1);
}

static void lay_out_pages(void) {
    // The page of code ends in two nops and the first two bytes of a five-byte move.
    memset(executable, 0x90, PAGE);
    executable[PAGE - 2] = 0xb8;
    memset(not_executable, 0xc3, PAGE);
    CHECK(mprotect(executable, PAGE, RX) == 0);
    CHECK(mprotect(forbidden, PAGE, PROT_NONE) == 0);
    CHECK(mprotect(read_only, PAGE, PROT_READ) == 0);
    CHECK(mmap(past_the_file, PAGE, RWX, MAP_SHARED | MAP_FIXED, memfd_create("empty", 0), 0) ==
          past_the_file);
    CHECK(munmap(hole, PAGE) == 0);
}

int main(void) {
    lay_out_pages();
    use_alternate_stack(0);
    const int numbers[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
    for (size_t i = 0; i < COUNT(numbers); i++) handle(numbers[i], report_fault, SA_ONSTACK);
    for (const struct Fault* volatile fault = __start_faults; fault < __stop_faults; fault++) {
        // The first run translates the code, and later ones find it linked.
        for (volatile int turn = 0; turn < 3; turn++) {
            memset(writable, 0x11, PAGE);
            memset(stack_page, 0x22, PAGE);
            if (!sigsetjmp(after_fault, 1)) start_fault(fault->code);
            printf("%s: %s\n", fault->name, fault_report);
        }
    }
    puts("ok");
}
