// build: -O1 -g -fno-builtin -w
// Calls each routine of text and memory on seeded input, and prints a digest of what it gives. Each
// input ends with its heap block, or lies against a page that cannot be read, so the run is clean
// only if no routine touches more than it may.
#include "../translator/checks.h"

#include <locale.h>
#include <wchar.h>

void* __memcpy_chk(void*, const void*, size_t, size_t);
void* __memmove_chk(void*, const void*, size_t, size_t);
void* __mempcpy_chk(void*, const void*, size_t, size_t);
void* __memset_chk(void*, int, size_t, size_t);
wchar_t* __wmemset_chk(wchar_t*, wchar_t, size_t, size_t);

enum { SLOTS = 3, SLOT_BYTES = 16 * PAGE, MOST_LENGTH = 9000 };

static uint64_t state;
static unsigned char* slots[SLOTS];
static void* blocks[SLOTS];
static struct {
    const char* name;
    uint64_t sum;
} digests[64];

static size_t below(size_t limit) {
    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 33) % limit;
}

static void note(int index, const char* name, long value) {
    digests[index].name = name;
    digests[index].sum = (digests[index].sum + value) * 1099511628211 + 1;
}

static long sum_of(const void* start, size_t size) {
    long sum = 0;
    for (size_t i = 0; i < size; i++) sum = sum * 31UL + ((const unsigned char*)start)[i];
    return sum;
}

static long offset(const void* found, const void* start) { return found ? found - start : -1; }
static int sign(int value) { return (value > 0) - (value < 0); }

#define VALUE(f, ...) note(__COUNTER__, #f, f(__VA_ARGS__))
#define SIGN(f, ...) note(__COUNTER__, #f, sign(f(__VA_ARGS__)))
#define PLACE(f, start, ...) note(__COUNTER__, #f, offset(f(start, __VA_ARGS__), start))
#define WRITES(f, size, ...)                                            \
    do {                                                                \
        const long place = offset(f(to, __VA_ARGS__), to);              \
        note(__COUNTER__, #f, place + sum_of(to, (size) * sizeof *to)); \
    } while (0)

static void* room_for(int slot, size_t size, size_t unit) {
    free(blocks[slot]);
    blocks[slot] = NULL;
    const size_t before = below(64) / unit * unit, way = below(5);
    if (way == 0) return slots[slot];
    if (way == 1) return slots[slot] + SLOT_BYTES - size;
    if (way == 2) return slots[slot] + PAGE - before;
    blocks[slot] = malloc(before + size);
    return blocks[slot] + before;
}

static size_t some_length(void) {
    const size_t way = below(40);
    return below(way == 0 ? MOST_LENGTH : way < 8 ? 300 : way < 24 ? 70 : 10);
}

static int some_letter(size_t kinds) {
    return "abAB\xe4z\xff@[`{cdefghijklmnopqrstu"[below(kinds)];
}

static char* some_text(int slot, size_t length, size_t kinds) {
    char* text = room_for(slot, length + 1, 1);
    for (size_t i = 0; i < length; i++) text[i] = some_letter(kinds);
    text[length] = 0;
    return text;
}

static char* copy_of(int slot, const char* text, size_t length, size_t room) {
    char* copy = room_for(slot, room, 1);
    for (size_t i = 0; i < room && i <= length; i++) copy[i] = i < length ? text[i] : 0;
    return copy;
}

static void search(char* text, size_t length, size_t kinds) {
    const int letter = below(8) ? some_letter(kinds + 1) : 0;
    if (length && letter && below(2)) text[below(length)] = letter;
    VALUE(strlen, text);
    VALUE(strnlen, text, below(4) ? below(length + 9) : SIZE_MAX);
    PLACE(strchr, text, letter + 256);
    PLACE(strchrnul, text, letter);
    PLACE(strrchr, text, letter);
    PLACE(memchr, text, letter, below(length + 2));
    PLACE(memchr, text, 0, SIZE_MAX);
    PLACE(memrchr, text, letter, length + 1);
    PLACE(rawmemchr, text, length ? text[below(length)] : 0);
    const char* set = some_text(1, below(below(2) ? 5 : 30), below(2) ? kinds : 30);
    VALUE(strspn, text, set);
    VALUE(strcspn, text, set);
    PLACE(strpbrk, text, set);
    const size_t start = below(length + 1), size = below(length - start + 1) % 400;
    char* part = copy_of(1, text + start, size, size + 1);
    if (size && below(2)) part[below(size)] = some_letter(kinds + 1);
    PLACE(strstr, text, part);
}

static void compare(const char* text, size_t length, locale_t locale) {
    const size_t kept = below(2) ? length : below(length + 1), limit = below(length + 9);
    char* other = copy_of(1, text, kept, kept + 1);
    if (kept && below(2)) other[below(kept)] = some_letter(11);
    VALUE(strcmp, text, other);
    VALUE(strncmp, other, text, limit);
    SIGN(memcmp, text, other, kept + 1);
    for (size_t i = below(kept + 1); i < kept; i++) other[i] ^= other[i] > 0 ? 32 : 0;
    VALUE(strcasecmp, text, other);
    VALUE(strncasecmp, text, other, limit);
    VALUE(strcasecmp_l, other, text, locale);
    VALUE(strncasecmp_l, other, text, limit, locale);
}

static void copy(const char* text, size_t length) {
    const size_t size = length + 1, limit = below(length + 40);
    char* to;
#define FRESH(room) (to = room_for(2, room, 1))
    FRESH(size);
    WRITES(memcpy, size, text, size);
    WRITES(memset, size, below(512), size);
    WRITES(mempcpy, size, text, size);
    WRITES(__memset_chk, size, below(256), size, size);
    WRITES(strcpy, size, text);
    FRESH(size);
    WRITES(stpcpy, size, text);
    FRESH(size);
    WRITES(__memcpy_chk, size, text, size, size);
    FRESH(size);
    WRITES(__mempcpy_chk, size, text, size, SIZE_MAX);
    const size_t shift = below(2) ? below(size) : below(size) % 70;
    WRITES(__memmove_chk, size, to + shift, size - shift, size);
    note(__COUNTER__, "memmove",
         offset(memmove(to + shift, to, size - shift), to) + sum_of(to, size));
    FRESH(limit);
    WRITES(strncpy, limit, text, limit);
    FRESH(limit);
    WRITES(stpncpy, limit, text, limit);
    const size_t kept = below(size), added = limit < length ? limit : length;
    to = copy_of(2, text, kept, kept + size);
    WRITES(strcat, kept + size, text);
    to = copy_of(2, text, kept, kept + added + 1);
    WRITES(strncat, kept + added + 1, copy_of(1, text, length, added + (added < limit)), limit);
}

static wchar_t* widened(int slot, const char* text, size_t length, size_t room) {
    wchar_t* wide = room_for(slot, room * sizeof *wide, sizeof *wide);
    for (size_t i = 0; i <= length; i++)
        wide[i] = i < length ? text[i] * (text[i] & 1 ? 256 : 1) : 0;
    return wide;
}

static void use_wide(const char* letters, size_t length) {
    const size_t size = length + 1, limit = below(length + 20), kept = below(size);
    wchar_t* text = widened(1, letters, length, size);
    const wchar_t letter = below(4) ? text[below(size)] : L'?';
    VALUE(wcslen, text);
    VALUE(wcsnlen, text, limit);
    PLACE(wcschr, text, letter);
    PLACE(wcsrchr, text, letter);
    PLACE(wmemchr, text, letter, size);
    wchar_t* to = widened(2, letters, kept, kept + 1);
    if (kept && below(2)) to[below(kept)] = -some_letter(11);
    SIGN(wcscmp, text, to);
    SIGN(wcsncmp, to, text, limit);
    SIGN(wmemcmp, text, to, kept + 1);
    to = widened(2, letters, kept, kept + size);
    WRITES(wcscat, kept + size, text);
    const size_t joined = kept + (limit < length ? limit : length) + 1;
    to = widened(2, letters, kept, joined);
    WRITES(wcsncat, joined, text, limit);
    to = widened(2, "", 0, size);
    WRITES(wcscpy, size, text);
    WRITES(wmemset, size, letter, size);
    WRITES(wcpcpy, size, text);
    WRITES(__wmemset_chk, size, letter, size, size);
    to = room_for(2, limit * sizeof *to, sizeof *to);
    WRITES(wcsncpy, limit, text, limit);
    to = room_for(2, limit * sizeof *to, sizeof *to);
    WRITES(wcpncpy, limit, text, limit);
}

int main(int count, char** words) {
    state = atoi(words[1]);
    const locale_t locale = newlocale(LC_ALL_MASK, "C", NULL);
    for (int i = 0; i < SLOTS; i++) {
        slots[i] = map(SLOT_BYTES + 2 * PAGE, PROT_NONE) + PAGE;
        mprotect(slots[i], SLOT_BYTES, RW);
    }
    for (int turn = atoi(words[2]); turn > 0; turn--) {
        const size_t length = some_length(), kinds = 1 + below(below(2) ? 2 : 11);
        char* text = some_text(0, length, kinds);
        search(text, length, kinds);
        compare(text, length, locale);
        copy(text, length);
        use_wide(text, length % 1500);
    }
    for (int i = 0; digests[i].name; i++) printf("%s %lx\n", digests[i].name, digests[i].sum);
}
