// build: -O1
// What a JIT does to writable code, with no system call: it retargets calls, overwrites entries,
// patches a caller that is waiting for a return, and keeps data beside the code.
#include "../checks.h"

static unsigned char* code;

static void retarget_calls(void) {
    for (int i = 0; i < 4; i++) write_return(code + 64 + 8 * i, i);
    code[TRANSFER_SIZE] = RETURN;
    for (int turn = 0; turn < 400; turn++) {
        write_transfer(code, turn % 3 ? CALL : JUMP, code + 64 + 8 * (turn / 5 % 4));
        EQUAL(run(code), turn / 5 % 4);
    }
}

static void overwrite_hot_entry(void) {
    write_transfer(code, JUMP, code + PAGE);
    write_return(code + PAGE, 1);
    write_return(code + 128, 2);
    for (int turn = 0; turn < 100000; turn++) EQUAL(run(code), 1);
    write_transfer(code + PAGE, JUMP, code + 128);
    EQUAL(run(code), 2);
}

static int patches;
static void patch_caller(void) { write_return(__builtin_return_address(0), ++patches); }

static void deoptimise(void) {
    memcpy(code, "\xff\xd7", 2);  // call *%rdi
    for (int turn = 1; turn < 100; turn++) EQUAL(((long (*)(void*))code)(patch_caller), turn);
}

static void change_last_bytes(void) {
    for (int length = 0; length < 300; length += 13) {
        unsigned char* end = code + PAGE - 3;
        memset(end - length, 0x90, length);
        for (int shift = 0; shift < 31; shift += 6) {
            write_return(end, 1 << shift);
            EQUAL(run(end - length), 1 << shift);
        }
    }
}

static void count_beside_code(void) {
    memcpy(code, "\xff\x05\x07\0\0\0\x8b\x05\x01\0\0\0\xc3\0\0\0",
           17);  // incl 1f; mov 1f, %eax; ret; 1:
    for (int turn = 1; turn < 100000; turn++) EQUAL(run(code), turn);
}

// The JVM tells a 386 from a 486 so.
static void toggle_alignment_check(void) {
    // Twice: pushf; xorl $1 << 18, (%rsp); popf; jmp 1f; 1:
    for (int i = 0; i < 2; i++) memcpy(code + 1 + 11 * i, "\x9c\x81\x34\x24\0\0\x04\0\x9d\xeb", 11);
    write_return(code + 23, 7);
    for (int turn = 0; turn < 3; turn++) EQUAL(run(code + 1), 7);
}

static void written_by_kernel(void) {
    int ends[2];
    CHECK(pipe(ends) == 0);
    for (int turn = 0; turn < 10; turn++) {
        unsigned char bytes[RETURN_SIZE];
        write_return(bytes, turn);
        CHECK(write(ends[1], bytes, RETURN_SIZE) > 0 && read(ends[0], code, RETURN_SIZE) > 0);
        EQUAL(run(code), turn);
    }
}

int main(void) {
    code = map(2 * PAGE, RX);
    CHECK(mprotect(code, 2 * PAGE, RWX) == 0);
    retarget_calls();
    overwrite_hot_entry();
    deoptimise();
    change_last_bytes();
    count_beside_code();
    toggle_alignment_check();
    written_by_kernel();
    puts("ok");
}
