// build: -O1
// variants: -static
// A mocking library and a debugger's agent patch the program's own text, and restore it.
#include "../checks.h"

APART static long original(void) { return 1; }
APART static long replacement(void) { return 2; }
APART static long caller(void) { return original() + 10; }

static unsigned char* const entry = (unsigned char*)original;
static volatile int hits;

static void patch(const unsigned char* bytes) {
    void* page = (void*)((long)entry & -PAGE);
    CHECK(mprotect(page, entry + TRANSFER_SIZE - (unsigned char*)page, RWX) == 0);
    memcpy(entry, bytes, TRANSFER_SIZE);
    CHECK(mprotect(page, entry + TRANSFER_SIZE - (unsigned char*)page, RX) == 0);
}

static unsigned char saved[TRANSFER_SIZE];

static void on_breakpoint(int number, siginfo_t* info, void* context) {
    EQUAL(--REGISTERS(context)[REG_RIP], entry);
    hits++;
    patch(saved);
}

int main(void) {
    unsigned char jump[TRANSFER_SIZE], breakpoint[TRANSFER_SIZE] = {0xcc};
    write_transfer(jump, JUMP, jump + ((unsigned char*)replacement - entry));
    memcpy(saved, entry, TRANSFER_SIZE);
    handle(SIGTRAP, on_breakpoint, 0);
    for (int turn = 0; turn < 20; turn++) {
        for (int i = 0; i < 1000; i++) EQUAL(caller(), 11);
        patch(jump);
        EQUAL(caller(), 12);
        patch(breakpoint);
        EQUAL(caller(), 11);
    }
    EQUAL(hits, 20);
    puts("ok");
}
