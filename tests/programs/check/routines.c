// build: -O1 -g -fno-builtin -w
#include "scenarios.h"

#include <valgrind/memcheck.h>
#include <wchar.h>

void* __memcpy_chk(void*, const void*, size_t, size_t);
void* __memset_chk(void*, int, size_t, size_t);

// Eight letters. The byte after the block is 0, but cannot be touched.
static char* unended(void) {
    char* text = calloc(9, 1);
    memset(text, 'a', 8);
    VALGRIND_MAKE_MEM_NOACCESS(text + 8, 1);
    return text;
}

static wchar_t* unended_wide(void) {
    wchar_t* text = calloc(3, sizeof *text);
    wmemset(text, L'a', 2);
    VALGRIND_MAKE_MEM_NOACCESS(text + 2, sizeof *text);
    return text;
}

static char* begun(size_t size) { return strcpy(malloc(size), "ab"); }

static char room[64];
static wchar_t wide_room[16];

SCENARIO(reads_past_the_end) {
    const char* text = unended();
    sink = strlen(text);                       // <- Invalid read of size 1; 8 bytes inside
    sink = strnlen(text, 9);                   // <- Invalid read of size 1
    HIDE(strchr(text, 'b'));                   // <- Invalid read of size 1
    HIDE(strchrnul(text, 'b'));                // <- Invalid read of size 1
    HIDE(strrchr(text, 'a'));                  // <- Invalid read of size 1
    HIDE(memchr(text, 'b', 9));                // <- Invalid read of size 1
    HIDE(memrchr(text, 'a', 9));               // <- Invalid read of size 1
    HIDE(rawmemchr(text, 0));                  // <- Invalid read of size 1
    sink = strcmp(text, "aaaaaaaa");           // <- Invalid read of size 1
    sink = strncmp("aaaaaaaaa", text, 9);      // <- Invalid read of size 1
    sink = memcmp("aaaaaaaaa", text, 9);       // <- Invalid read of size 1
    sink = strncasecmp(text, "AAAAAAAAA", 9);  // <- Invalid read of size 1
    HIDE(strstr(text, "b"));                   // <- Invalid read of size 1
    HIDE(strstr("b", text));                   // <- Invalid read of size 1
    sink = strspn(text, "ab");                 // <- Invalid read of size 1
    sink = strcspn("b", text);                 // <- Invalid read of size 1
    HIDE(strpbrk(text, "bc"));                 // <- Invalid read of size 1
    memcpy(room, text, 9);                     // <- Invalid read of size 1
    strcpy(room, text);                        // <- Invalid read of size 1
    strncpy(room, text, 9);                    // <- Invalid read of size 1
    strcat(room, text);                        // <- Invalid read of size 1
    const wchar_t* wide = unended_wide();
    sink = wcslen(wide);           // <- Invalid read of size 4
    HIDE(wcschr(wide, L'b'));      // <- Invalid read of size 4
    HIDE(wmemchr(wide, L'b', 3));  // <- Invalid read of size 4
    sink = wcscmp(wide, L"aa");    // <- Invalid read of size 4
    wcscpy(wide_room, wide);       // <- Invalid read of size 4
}

SCENARIO(stops_in_time) {
    const char* text = unended();
    EQUAL(strnlen(text, 8), 8);
    CHECK(strchr(text, 'a') == text && memchr(text, 'a', 99) == text);
    EQUAL(strncmp(text, "aaaaaaaa", 8), 0);
    CHECK(strstr(text, "aaaaaaaa") == text);
    EQUAL(strcspn(text, "a") + strspn(text, "b"), 0);
    memcpy(room, text + 8, 0);
    strncpy(room, text, 8);
    NOT_FOR_PEER;
    EQUAL(strcmp(text, "aaaaaaad"), -3);
    EQUAL(memcmp(text, "aaaaaaa\xe1", 8), -128);
}

SCENARIO(writes_past_the_end) {
    memcpy(malloc(8), room, 9);       // <- Invalid write of size 1; 0 bytes after a block of size 8
    memmove(malloc(8) - 1, room, 1);  // <- Invalid write of size 1; 1 bytes before
    mempcpy(malloc(8), room, 9);      // <- Invalid write of size 1
    memset(malloc(5000), 0, 5001);    // <- Invalid write of size 1; 0 bytes after
    strcpy(malloc(3), "abc");         // <- Invalid write of size 1
    stpcpy(malloc(3), "abc");         // <- Invalid write of size 1
    strncpy(malloc(8), "abc", 9);     // <- Invalid write of size 1
    stpncpy(malloc(8), "abc", 9);     // <- Invalid write of size 1
    strcat(begun(4), "cd");           // <- Invalid write of size 1
    strncat(begun(4), "cdef", 2);     // <- Invalid write of size 1
    wcscpy(malloc(8), L"ab");         // <- Invalid write of size 4
    wmemset(malloc(8), L'a', 3);      // <- Invalid write of size 4
    __memcpy_chk(malloc(8), room, 9, 9);  // <- Invalid write of size 1
}

SCENARIO(overlaps) {
    char text[64] = "abcdefgh";
    memcpy(text, text, 8);
    memcpy(text + 8, text, 8);
    memmove(text + 1, text, 8);
    memcpy(text + 1, text, 8);  // <- Source and destination overlap in memcpy*(*, *, 8)
    CHECK(memcmp(text, "aaabcdefg", 9) == 0);
    mempcpy(text, text + 7, 8);  // <- Source and destination overlap in mempcpy
    strcpy(text, "abc");
    strcpy(text + 4, text);
    strcpy(text, text + 1);      // <- Source and destination overlap in strcpy
    strncpy(text, text + 4, 5);  // <- Source and destination overlap in strncpy(*, *, 5)
    strncpy(text + 2, text, 2);
    strncat(text, text, 2);  // <- Source and destination overlap in strncat
}

static void copy_too_much(void) { close(2), __memcpy_chk(room, room + 32, 9, 8); }
static void set_too_much(void) { close(2), __memset_chk(room, 0, 9, 8); }

SCENARIO(fortified) {
    NOT_FOR_PEER;
    EQUAL(in_child(copy_too_much), -SIGABRT);
    EQUAL(in_child(set_too_much), -SIGABRT);
}

static void unprotect(int number, siginfo_t* info, void* context) {
    CHECK(mprotect((void*)((long)info->si_addr & -PAGE), PAGE, RW) == 0);
    sink++;
}

static unsigned char* numbered_pages(int guarded_page, int protection) {
    unsigned char* pages = map(3 * PAGE, RW);
    for (int i = 0; i < 3 * PAGE; i++) pages[i] = 1 + i % 251;
    pages[PAGE - 4] = 0;
    mprotect(pages + guarded_page * PAGE, PAGE, protection);
    return pages;
}

SCENARIO(starts_again_after_a_fault) {
    NOT_FOR_PEER;
    handle(SIGSEGV, unprotect, 0);
    const unsigned char* original = numbered_pages(0, RW);
    const size_t sizes[] = {40, 300, 6000};
    sink = 0;
    for (int turn = 0; turn < 12; turn++) {
        const size_t size = sizes[turn % 3], from = PAGE - 20, to = from + (turn & 1 ? 3 : -3);
        unsigned char* pages = numbered_pages(turn / 6, PROT_READ);
        memmove(pages + to, pages + from, size);
        EQUAL(memcmp(pages + to, original + from, size), 0);
    }
    char* text = (char*)numbered_pages(1, PROT_READ) + PAGE - 6;
    strcat(text, "a text that is longer than two vectors");
    EQUAL(strcmp(text + 2, "a text that is longer than two vectors"), 0);
    EQUAL(sink, 13);
}

// Each would take hours if it were quadratic.
SCENARIO(linear_time) {
    NOT_FOR_PEER;
    enum { LONG = 4 << 20, HALF = LONG / 2 };
    char *text = calloc(LONG + 1, 1), *part = calloc(HALF + 1, 1);
    memset(text, 'a', LONG);
    memset(part, 'a', HALF);
    part[HALF - 1] = 'b';
    CHECK(strstr(text, part) == NULL);
    text[LONG - 1] = 'b';
    CHECK(strstr(text, part) == text + HALF);
    memset(part, 'c', HALF - 2);
    EQUAL(strspn(text, part), LONG);
    part[HALF - 2] = 'c';
    EQUAL(strcspn(text, part), LONG - 1);
    for (int i = 0; i < HALF / 8; i++) CHECK(strstr(text + i, "aa") == text + i);
}

SCENARIO(undefined_decides) {
    char* text = calloc(8, 1);
    VALGRIND_MAKE_MEM_UNDEFINED(strcpy(text, "abc") + 3, 1);
    EQUAL(strnlen(text, 3), 3);
    CHECK(strchr(text, 'c') && strcmp(text, "abd") && memcmp(text, "b...", 4));
    sink = strlen(text);         // <- Conditional jump
    HIDE(memchr(text, 'x', 4));  // <- Conditional jump
    size_t size = 2;
    VALGRIND_MAKE_MEM_UNDEFINED(&size, sizeof size);
    NOT_FOR_PEER;
    memset(text, 0, size);  // <- Conditional jump
}

static long undefined_bytes(const char* start, int size) {
    unsigned char bits[32];
    long mask = 0;
    EQUAL(VALGRIND_GET_VBITS(start, bits, size), 1);
    for (int i = 0; i < size; i++) mask |= (long)(bits[i] != 0) << i;
    return mask;
}

SCENARIO(undefined_is_carried) {
    char *from = malloc(8), *to = calloc(8, 1);
    from[2] = 1;
    EQUAL(undefined_bytes(memcpy(to, from, 4), 8), 0x0b);
    memmove(to + 1, to, 7);
    EQUAL(undefined_bytes(to, 8), 0x17);
    EQUAL(undefined_bytes(memset(to, from[2], 2), 8), 0x14);
    EQUAL(undefined_bytes(memset(to, from[0], 2), 8), 0x17);
    EQUAL(undefined_bytes(strcpy(malloc(8), "ab"), 8), 0xf8);
    EQUAL(undefined_bytes(strncpy(malloc(8), "ab", 6), 8), 0xc0);
    EQUAL(undefined_bytes(strncat(begun(8), "cdef", 2), 8), 0xe0);
}
