// build: -O1
// Code that has run is replaced through each call that changes a mapping. It is never writable and
// executable at once.
#include "../checks.h"

#include <sys/shm.h>

enum { ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS };
static unsigned char *caller, *callee;
static int value;

// Both directly, and by a call from another page that stays as it is.
static void check_new(void) {
    for (int turn = 0; turn < 100; turn++) {
        EQUAL(run(callee), value);
        EQUAL(run(caller), value);
    }
}

static void fill(unsigned char* page) {
    write_return(page, ++value);
    CHECK(mprotect(page, PAGE, RX) == 0);
}

static int new_file(void) {
    unsigned char bytes[PAGE];
    write_return(bytes, ++value);
    write_file("code", bytes, PAGE, 0700);
    return open("code", O_RDONLY);
}

static void run_callee(void) { run(callee); }
static void run_caller(void) { run(caller); }

static void check_gone(void) {
    EQUAL(in_child(run_callee), -SIGSEGV);
    EQUAL(in_child(run_caller), -SIGSEGV);
}

int main(void) {
    const int segment = shmget(IPC_PRIVATE, PAGE, 0700);
    unsigned char* view = shmat(segment, NULL, 0);
    shmctl(segment, IPC_RMID, NULL);
    caller = map(4 * PAGE, RW), callee = caller + 2 * PAGE;
    write_transfer(caller, CALL, callee);
    caller[TRANSFER_SIZE] = RETURN;
    mprotect(caller, PAGE, RX);
    fill(callee), check_new();

    mprotect(callee, PAGE, RW), check_gone();
    fill(callee), check_new();
    CHECK(syscall(SYS_pkey_mprotect, callee, 1, RW, -1) == 0);
    fill(callee), check_new();
    munmap(callee - PAGE, PAGE + 1), check_gone();
    fill(mmap(callee, PAGE, RW, ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0)), check_new();
    fill(mmap(callee, PAGE, RW, ANONYMOUS | MAP_FIXED, -1, 0)), check_new();
    mmap(callee, PAGE, RX, MAP_PRIVATE | MAP_FIXED, new_file(), 0), check_new();

    // Dropping a private copy brings the file's code back.
    mprotect(callee, PAGE, RW), fill(callee), check_new();
    madvise(callee, PAGE, MADV_DONTNEED), value--, check_new();

    unsigned char* other = map(PAGE, RW);
    fill(other);
    EQUAL(run(other), value);
    EQUAL(mremap(other, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, callee), callee);
    check_new();
    other = mremap(callee, PAGE, 16 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, map(16 * PAGE, RW));
    EQUAL(run(other), value);
    check_gone();

    write_return(view, ++value);
    EQUAL(shmat(segment, callee, SHM_EXEC | SHM_RDONLY), callee);
    check_new();
    shmdt(callee), check_gone();

    fill(mmap(callee, PAGE, RW, ANONYMOUS | MAP_FIXED, -1, 0));
    mprotect(callee, PAGE, PROT_EXEC), check_new();
    puts("ok");
}
