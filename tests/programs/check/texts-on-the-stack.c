// build: -O1 -fno-builtin -D_GNU_SOURCE
// Gives the string routines texts of every length, with uninitialised bytes after their ends.
#include <stdio.h>
#include <string.h>
#include <wchar.h>

static volatile long sum;

static void use(long result) {
    if (result > 1) sum++;
}

__attribute__((noinline)) static void try_length(int length, int offset) {
    char first[400], second[400], copy[800];
    wchar_t wide[400], other[400];
    char* text = first + offset;
    for (int i = 0; i <= length; i++) {
        other[i] = wide[i] = second[i] = text[i] = i < length ? 'a' + i % 7 : 0;
    }
    use(strlen(text)), use(strnlen(text, 300)), use(strcmp(text, second)), use(strncmp(text, second, 300));
    use(strcasecmp(text, second)), use(memcmp(text, second, length)), use(strspn(text, "abc"));
    use((long)strchr(text, 'z')), use((long)strrchr(text, 'b')), use((long)strchrnul(text, 'z'));
    use((long)memchr(text, 'z', length)), use((long)memrchr(text, 'z', length)), use((long)strstr(text, "gz"));
    use(strcspn(text, "xyz")), use(strlen(strcat(strcpy(copy, text), second)));
    use(wcslen(wide)), use(wcscmp(wide, other)), use((long)wcschr(wide, 'z')), use((long)wcsrchr(wide, 'b'));
    use(snprintf(copy, sizeof copy, "%s %f", text, 1.5));
}

int main(void) {
    for (int length = 0; length < 280; length++) try_length(length, length * 7 % 64);
    puts("ok");
}
