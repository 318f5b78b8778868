// build: -O0 -g -w -pthread -fno-builtin
// Uses of uninitialised values, and uses of their neighbours that are correct.
#include "scenarios.h"

#include <alloca.h>
#include <emmintrin.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <valgrind/memcheck.h>

#define FRESH(type) (*(volatile type*)HIDE(malloc(sizeof(type))))
#define IS_DEFINED(lvalue) (undefined_bits(&(lvalue), sizeof(lvalue)) == 0)

static uint64_t undefined_bits(const volatile void* address, size_t size) {
    uint64_t bits = 0;
    EQUAL(VALGRIND_GET_VBITS(address, &bits, size), 1);
    return bits;
}

static void decide_all(const void* start, size_t size) { VALGRIND_CHECK_MEM_IS_DEFINED(start, size); }

SCENARIO(heap_blocks) {
    int *fresh = malloc(16), *zeroed = calloc(4, 4), *aligned = aligned_alloc(64, 64);
    fresh[1] = 5;
    DECIDE(fresh[1]), DECIDE(zeroed[3]);
    DECIDE(fresh[0]);     // <- Conditional jump or move depends on uninitialised value(s)
    DECIDE(fresh[2]);     // <- Conditional jump
    DECIDE(aligned[15]);  // <- Conditional jump
}

SCENARIO(large_blocks) {
    char *fresh = malloc(64 << 20), *zeroed = calloc(64, 1 << 20);
    fresh[30 << 20] = 1;
    DECIDE(fresh[30 << 20]), DECIDE(zeroed[40 << 20]);
    DECIDE(fresh[(30 << 20) + 1]);  // <- Conditional jump
    DECIDE(fresh[(64 << 20) - 1]);  // <- Conditional jump
    free(fresh), free(zeroed);
}

SCENARIO(reused_blocks) {
    for (int turn = 0; turn < 30000; turn++) {
        long* block = malloc(1000);
        if (turn % 1000 == 0) EQUAL(undefined_bits(block + 100, 8), -1);
        block[100] = 1;
        free(block);
    }
    DECIDE(((long*)calloc(1000, 1))[100]);
}

SCENARIO(reallocation) {
    char* block = malloc(3);
    block[0] = 1, block[2] &= 0x0f;
    block = realloc(block, 100000);
    DECIDE(block[0]), DECIDE(block[2] & 0xf0);
    DECIDE(block[1]);  // <- Conditional jump
    DECIDE(block[2]);  // <- Conditional jump
    DECIDE(block[3]);  // <- Conditional jump
}

SCENARIO(copies_are_no_error) {
    struct Record { char tag; long values[40]; } *first = malloc(sizeof *first), second, third;
    first->tag = 1;
    second = *first;
    memcpy(&third, &second, sizeof third);
    memmove(third.values + 1, third.values, 100);
    sink = third.values[3] * 3 + third.values[4] / 7 + (long)(third.values[5] * 1.5);
    DECIDE(third.tag);
    DECIDE(sink);  // <- Conditional jump
    sink = 0;
}

SCENARIO(bits) {
    volatile struct { unsigned low : 3, middle : 7, high : 22; }* fields = malloc(4);
    fields->middle = 9;
    DECIDE(fields->middle);
    DECIDE(fields->low);  // <- Conditional jump
    DECIDE(FRESH(int) | 4), DECIDE(FRESH(int) & HIDE(0)), DECIDE((FRESH(long) << 8) & 0xff);
    DECIDE(FRESH(unsigned char) >> HIDE(8));
    DECIDE(FRESH(int) & 0x100);  // <- Conditional jump
}

SCENARIO(one_cause_is_one_report) {
    NOT_FOR_PEER;
    const long value = FRESH(long);
    __asm__ volatile("cmp $5, %0; jg 1f; 1: jl 2f; 2: je 3f; 3:" : : "r"(value));  // <- Conditional jump
    long* pointer = (long*)((long)&sink + (FRESH(long) & 0));
    VALGRIND_MAKE_MEM_UNDEFINED(&pointer, sizeof pointer);
    __asm__ volatile("add (%0), %%rax; add (%0), %%rax; mov %%rax, (%0)" : : "r"(pointer) : "rax");
    // <- Use of uninitialised value of size 8
    sink = 0;
}

SCENARIO(invalid_reads_give_defined_values) {
    int* block = malloc(8);
    DECIDE(READ(int, block + 2));  // <- Invalid read of size 4
    free(block);
    DECIDE(READ(int, block));  // <- Invalid read of size 4
}

SCENARIO(outside_bytes_of_a_partial_load) {
    char* block = memset(malloc(5), 0, 5);
    const long word = *(volatile long*)HIDE(block);
    DECIDE(word & 0xffffffffff);
    DECIDE(word >> 40);  // <- Conditional jump
}

static long answer(void) { return 42; }

SCENARIO(addresses) {
    static char table[256];
    sink = table[FRESH(unsigned char)];  // <- Use of uninitialised value of size 8
    DECIDE(sink);
    table[FRESH(unsigned char)] = 0;  // <- Use of uninitialised value of size 8
    Function* volatile function = answer;
    VALGRIND_MAKE_MEM_UNDEFINED(&function, sizeof function);
    DECIDE(function());  // <- Use of uninitialised value of size 8
    __builtin_prefetch(table + FRESH(unsigned char) * 0);
}

SCENARIO(floating_point) {
    DECIDE(FRESH(double) > 1.5);            // <- Conditional jump
    DECIDE((int)(FRESH(float) * 2));        // <- Conditional jump
    DECIDE(FRESH(long double) + 1 > 1.5L);  // <- Conditional jump
    volatile long double sum = 1.5L * HIDE(3);
    DECIDE(sum > 2);
}

SCENARIO(library_routines) {
    char *text = malloc(32), copy[32];
    memcpy(text, "abc", 4);
    DECIDE(strlen(text) + strcmp(text, "abd") + (long)strchr(text, 'z') + (long)memchr(text, 'c', 32));
    DECIDE(strcpy(copy, text)[3]);
    DECIDE(memset(text + 4, 0, 4) && text[7]);
    text[9] = 0;
    sink = strlen(text + 8);  // <- Conditional jump
    memset(text, FRESH(char), 8);
    DECIDE(text[2]);  // <- Conditional jump
    sink = 0;
}

SCENARIO(allocation_of_an_undefined_size) {
    long size = 8;
    VALGRIND_MAKE_MEM_UNDEFINED(&size, sizeof size);
    free(malloc(size));  // <- Conditional jump OR uninitialised
}

SCENARIO(system_call_inputs) {
    const int null = open("/dev/null", O_WRONLY);
    struct { char tag; int value; }* padded = malloc(8);
    padded->tag = 1, padded->value = 2;
    write(null, padded, 1);
    write(null, padded, 8);
    // <- Syscall param write(buf) points to uninitialised byte(s); 1 bytes inside a block of size 8
    struct iovec parts[] = {{&padded->value, 4}, {padded, 2}};
    writev(null, parts, 2);  // <- Syscall param writev(*points to uninitialised byte(s)
    int descriptor = null;
    VALGRIND_MAKE_MEM_UNDEFINED(&descriptor, sizeof descriptor);
    DECIDE(close(descriptor));  // <- Syscall param close(fd) contains uninitialised byte(s)
}

SCENARIO(unused_parts_of_arguments) {
    DECIDE(syscall(SYS_getpid, FRESH(long), FRESH(long)));
    DECIDE(syscall(SYS_close, FRESH(long) << 32 | 0xffffffff));
    struct pollfd* wait = malloc(sizeof *wait);
    wait->fd = 1, wait->events = POLLOUT;
    DECIDE(poll(wait, 1, 0)), DECIDE(wait->revents);
}

SCENARIO(what_the_kernel_wrote) {
    int* ends = malloc(8);
    char* buffer = malloc(100);
    struct stat* status = malloc(sizeof *status);
    struct timespec* now = malloc(sizeof *now);
    EQUAL(pipe(ends), 0);
    EQUAL(write(ends[1], "abc", 3), 3);
    EQUAL(read(ends[0], buffer, 100), 3);
    fstat(ends[0], status), clock_gettime(CLOCK_MONOTONIC, now);
    decide_all(buffer, 3), decide_all(status, sizeof *status), decide_all(now, sizeof *now);
    DECIDE(buffer[3]);  // <- Conditional jump
    FAILS(read(-1, buffer + 50, 10), EBADF);
    DECIDE(buffer[50]);  // <- Conditional jump
}

SCENARIO(mappings) {
    NOT_FOR_PEER;
    long* pages = (long*)map(2 * PAGE, RW);
    DECIDE(pages[0]);
    pages[0] = pages[600] = FRESH(long);
    long* moved = mremap(pages, 2 * PAGE, 3 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, map(3 * PAGE, RW));
    DECIDE(moved[1]), DECIDE(moved[1100]);
    DECIDE(moved[600]);  // <- Conditional jump
    mmap(moved, PAGE, PROT_READ, MAP_PRIVATE | MAP_FIXED, open(own_path, O_RDONLY), 0);
    DECIDE(moved[0]);
    long* top = sbrk(PAGE);
    top[1] = 1;
    DECIDE(top[1]);
}

SCENARIO(discarded_pages_are_zero) {
    NOT_FOR_PEER;
    long* page = (long*)map(PAGE, RW);
    page[0] = FRESH(long);
    madvise(page, PAGE, MADV_DONTNEED);
    DECIDE(page[0]);
}

APART static void fill_the_stack(void) {
    char local[3000];
    HIDE(memset(local, 1, sizeof local));
}

APART static int from_a_frame(int index) {
    int local[100];
    local[0] = 1;
    return HIDE(local)[index];
}

// It makes no call, so its locals are in the red zone and the stack pointer does not move.
APART static int from_a_leaf(int sets) {
    volatile int local;
    if (sets) local = 1;
    return local;
}

APART static int from_a_large_frame(int index) {
    char local[300000];
    return HIDE(local)[index];
}

SCENARIO(stack_frames) {
    fill_the_stack();
    DECIDE(from_a_frame(0));
    DECIDE(from_a_frame(50));  // <- Conditional jump
    fill_the_stack();
    DECIDE(from_a_frame(99));  // <- Conditional jump
    fill_the_stack();
    DECIDE(from_a_large_frame(299000));  // <- Conditional jump
}

SCENARIO(red_zone_of_a_leaf) {
    DECIDE(from_a_leaf(1));
    DECIDE(from_a_leaf(0));  // <- Conditional jump
}

// Compilers make room in all these ways.
SCENARIO(ways_to_lower_the_stack_pointer) {
#define FRAME(text)                                                                                    \
    ({                                                                                                 \
        long value_;                                                                                   \
        fill_the_stack();                                                                              \
        __asm__ volatile("mov %%rsp, %%rbx; mov $512, %%ecx;" text "; mov (%%rsp), %0; mov %%rbx, %%rsp" \
                         : "=a"(value_) : : "rbx", "rcx", "memory", "cc");                             \
        value_;                                                                                        \
    })
    DECIDE(FRAME("add $-128, %%rsp; add $-128, %%rsp"));               // <- Conditional jump
    DECIDE(FRAME("lea -512(%%rsp), %%rsp"));                           // <- Conditional jump
    DECIDE(FRAME("sub %%rcx, %%rsp"));                                 // <- Conditional jump
    DECIDE(FRAME("sub $200, %%rsp; and $-256, %%rsp"));                // <- Conditional jump
    DECIDE(FRAME("mov %%rsp, %%rax; sub %%rcx, %%rax; mov %%rax, %%rsp"));  // <- Conditional jump
    DECIDE(FRAME("sub $1024, %%rsp; orq $0, (%%rsp)"));                // <- Conditional jump
    DECIDE(FRAME("sub $1024, %%rsp; push $1"));
}

SCENARIO(varying_frames) {
    for (int turn = 0; turn < HIDE(2); turn++) {
        char varying[HIDE(400)];
        if (turn) DECIDE(HIDE(varying)[10]);  // <- Conditional jump
        HIDE(memset(varying, 1, 400));
    }
    fill_the_stack();
    DECIDE(HIDE((char*)alloca(HIDE(1000)))[500]);  // <- Conditional jump
}

static jmp_buf back;

APART static void fill_and_jump(void) {
    char local[3000];
    HIDE(memset(local, 1, sizeof local));
    longjmp(back, 1);
}

SCENARIO(frames_after_a_long_jump) {
    if (!setjmp(back)) fill_and_jump();
    DECIDE(from_a_frame(20));  // <- Conditional jump
}

static void spoil_registers(int number, siginfo_t* info, void* context) {
    DECIDE(number), DECIDE(info->si_code), DECIDE(REGISTERS(context)[REG_RIP]);
    const long value = FRESH(long);
    __asm__ volatile("mov %0, %%r8; movq %0, %%xmm8; xor %%r9d, %%r9d; pxor %%xmm9, %%xmm9; test %0, %0"
                     : : "r"(value) : "r8", "r9", "xmm8", "xmm9", "cc");
}

// Puts 1 into r8 and xmm8, and an undefined value into r9 and xmm9. After `text`, they must be so still.
#define ACROSS(text, ...)                                                                         \
    ({                                                                                            \
        long after[4] = {1, FRESH(long)};                                                         \
        __asm__ volatile("mov (%0), %%r8; movq %%r8, %%xmm8; mov 8(%0), %%r9; movq %%r9, %%xmm9;" \
                         text "; mov %%r8, (%0); mov %%r9, 8(%0); movq %%xmm8, 16(%0);"           \
                         "movq %%xmm9, 24(%0)"                                                    \
                         : : "b"(after), ##__VA_ARGS__                                            \
                         : "rax", "rcx", "rdx", "r8", "r9", "r11", "xmm8", "xmm9", "memory");     \
        for (int i = 0; i < 4; i++) EQUAL(undefined_bits(after + i, 8), i % 2 ? -1 : 0);          \
    })

SCENARIO(registers_across_signals) {
    handle(SIGUSR1, spoil_registers, 0);
    ACROSS("mov $62, %%eax; cmp %%eax, %%eax; syscall; jz 1f; 1:", "D"(getpid()), "S"(SIGUSR1));  // kill
}

static volatile int alarms;

static void spoil_and_ask_again(int number, siginfo_t* info, void* context) {
    spoil_registers(number, info, context);
    fill_the_stack();
    if (++alarms < 300) alarm_soon();
}

// The two values go round through registers, the red zone and the x87 stack, and the defined one decides.
SCENARIO(signals_at_any_instruction) {
    handle(SIGALRM, spoil_and_ask_again, 0);
    alarm_soon();
    ACROSS("1: mov %%r8, -8(%%rsp); mov %%r9, -128(%%rsp); fildq -128(%%rsp); fildq -8(%%rsp);"
           "movq %%xmm9, %%r9; movq %%r8, %%xmm8; fistpq -16(%%rsp); fstp %%st; mov -16(%%rsp), %%r8;"
           "movq -128(%%rsp), %%xmm9; test %%r9, %%r9; test %%r8, %%r8; jz 1b; cmpl $300, (%1); jb 1b",
           "D"(&alarms));
}

static void skip_and_set(int number, siginfo_t* info, void* context) {
    REGISTERS(context)[REG_RIP] += 2;
    REGISTERS(context)[REG_RAX] = 3;
}

SCENARIO(a_handler_defines_a_register) {
    NOT_FOR_PEER;
    handle(SIGILL, skip_and_set, 0);
    long value = FRESH(long);
    __asm__ volatile("ud2" : "+a"(value));
    DECIDE(value);
}

#define SWAP_VECTORS "movq %%r9, %%xmm8; movq %%r8, %%xmm9;"
#define ALL_STATE "mov $7, %%eax; xor %%edx, %%edx;"

SCENARIO(saved_vectors) {
    SKIP_WITHOUT("avx");
    char* area = memset(aligned_alloc(64, 4096), 0, 4096);
    ACROSS("fxsave (%1);" SWAP_VECTORS "fxrstor (%1)", "D"(area));
    ACROSS(ALL_STATE "xsave (%1);" SWAP_VECTORS "xrstor (%1)", "D"(area));
}

SCENARIO(compactly_saved_vectors) {
    NOT_FOR_PEER;
    SKIP_WITHOUT("avx512f");
    char* area = aligned_alloc(64, 4096);
    memset(area + 512, 0, 64);
    ACROSS(ALL_STATE "xsavec (%1);" SWAP_VECTORS "xrstor (%1)", "D"(area));
}

// The loader saves and restores the arguments when it binds a function at its first call.
SCENARIO(arguments_across_lazy_binding) {
    char text[40];
    DECIDE(snprintf(text, sizeof text, "%g %d", 1.5, 2, FRESH(double), FRESH(long)));
    DECIDE(labs(FRESH(long) & 1));  // <- Conditional jump
}

static __thread long own_variable;

static void* in_thread(void* argument) {
    DECIDE(own_variable), DECIDE(from_a_frame(0));
    fill_the_stack();
    return (void*)(from_a_frame(7) + (long)argument);
}

static void* pass_on(void* argument) { return argument; }

SCENARIO(threads) {
    DECIDE(join(start_thread(in_thread, NULL)));  // <- Conditional jump
    // This one gets the last one's stack.
    DECIDE(join(start_thread(in_thread, NULL)));  // <- Conditional jump
    DECIDE(join(start_thread(pass_on, (void*)1)));
    DECIDE(join(start_thread(pass_on, (void*)FRESH(long))));  // <- Conditional jump
}

static void* write_own_byte(void* byte) {
    for (int turn = 0; turn < 100000; turn++) {
        *(volatile char*)byte = *((volatile char*)byte + 8);
        *(volatile char*)byte = 1;
        DECIDE(*(volatile char*)byte);
    }
    return NULL;
}

SCENARIO(threads_that_write_neighbouring_bytes) {
    char* bytes = malloc(16);
    const pthread_t other = start_thread(write_own_byte, bytes + 1);
    write_own_byte(bytes);
    join(other);
}

static ucontext_t home, fiber;
static long* fiber_locals;

static void in_fiber(void) {
    long locals[2];
    locals[0] = 1;
    for (fiber_locals = HIDE(locals);; DECIDE(locals[0])) swapcontext(&fiber, &home), fill_the_stack();
}

SCENARIO(switched_stacks) {
    long locals[2];
    HIDE(locals)[0] = 1;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){malloc(1 << 16), 0, 1 << 16};
    makecontext(&fiber, in_fiber, 0);
    for (int turn = 0; turn < 3; turn++) swapcontext(&home, &fiber);
    DECIDE(HIDE(locals)[0]), DECIDE(fiber_locals[0]);
    DECIDE(HIDE(locals)[1]);  // <- Conditional jump
    DECIDE(fiber_locals[1]);  // <- Conditional jump
}

// Two stacks lie side by side, so a switch looks like a large frame.
static ucontext_t neighbours[2];

static void in_neighbour(int own) {
    long locals[50];
    HIDE(memset(locals, 1, sizeof locals));
    for (int turn = 0; turn < 3; turn++) {
        swapcontext(&neighbours[own], &neighbours[!own]);
        for (int i = 0; i < 50; i++) DECIDE(HIDE(locals)[i]);
    }
    setcontext(&home);
}

SCENARIO(neighbouring_stacks) {
    NOT_FOR_PEER;
    for (int i = 0; i < 2; i++) {
        getcontext(&neighbours[i]);
        neighbours[i].uc_stack = (stack_t){malloc(1 << 14), 0, 1 << 14};
        makecontext(&neighbours[i], (void (*)(void))in_neighbour, 1, i);
    }
    swapcontext(&home, &neighbours[0]);
}

SCENARIO(fork) {
    long* block = malloc(16);
    block[0] = 1;
    const pid_t child = fork();
    if (child == 0) {
        DECIDE(block[0]);
        DECIDE(block[1]);  // <- Conditional jump
        block[1] = 1;
        _exit(0);
    }
    DECIDE(ending_of(child));
    CHECK(IS_DEFINED(block[0]) && !IS_DEFINED(block[1]));
}

// The child runs on its parent's stack.
SCENARIO(vfork_and_spawn) {
    long locals[2];
    HIDE(locals)[0] = 1;
    const pid_t child = vfork();
    if (child == 0) fill_the_stack(), _exit(0);
    DECIDE(ending_of(child)), DECIDE(system("true")), DECIDE(HIDE(locals)[0]);
    DECIDE(HIDE(locals)[1]);   // <- Conditional jump
    DECIDE(from_a_frame(30));  // <- Conditional jump
}

SCENARIO(requests) {
    long value = 0, bits = 0xf0;
    VALGRIND_SET_VBITS(&value, &bits, 8);
    DECIDE(READ(long, &value) & ~0xf0);
    VALGRIND_CHECK_VALUE_IS_DEFINED(value);  // <- Uninitialised byte(s) found during client check request
    VALGRIND_MAKE_MEM_DEFINED(&value, 8);
    DECIDE(READ(long, &value));
    sink = 0;
}

APART static void keep_address_of_local(int** place) {
    int local[2] = {1, 2};
    *place = HIDE(local);
}

SCENARIO(dangling_within_the_red_zone) {
    int* pointer;
    keep_address_of_local(&pointer);
    DECIDE(pointer[1]);  // <- Conditional jump
}

SCENARIO(elements_that_do_not_count) {
    __m128 vector = FRESH(__m128), product;
    memcpy(&vector, (float[]){1, 2, 3}, 12);
    product = vector;
    __asm__("dpps $0x71, %1, %0" : "+x"(product) : "x"(vector));
    decide_all(&product, sizeof product);
    product = vector;
    __asm__("pclmulqdq $0, %1, %0" : "+x"(product) : "x"(vector));
    decide_all(&product, sizeof product);
}

SCENARIO(narrowing_that_cannot_saturate) {
    NOT_FOR_PEER;
    __m128i words = FRESH(__m128i) & _mm_set1_epi32(0xff00);
    __asm__("packusdw %0, %0" : "+x"(words));
    EQUAL(undefined_bits(&words, 8), 0xff00ff00ff00ff00);
}

static long peak_megabytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss >> 10;
}

SCENARIO(memory_follows_use) {
    NOT_FOR_PEER;
    const long before = peak_megabytes();
    for (size_t size = 15000; size < 42000; size += 1500) {
        for (int turn = 0; turn < 3000; turn++) free(memset(malloc(size), 1, 8));
    }
    char* untouched = malloc(400 << 20);
    untouched[200 << 20] = 5;
    untouched = realloc(untouched, 800 << 20);
    EQUAL(untouched[200 << 20], 5);
    CHECK(!IS_DEFINED(untouched[(200 << 20) + 1]) && !IS_DEFINED(untouched[300 << 20]));
    free(untouched);
    CHECK(peak_megabytes() - before < 350);
}
