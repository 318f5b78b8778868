// build: -O1
// /proc shows the program's name, arguments and environment, and the title that a server writes
// over them.
#include "../checks.h"

#include <sys/prctl.h>

static char text[1 << 20];

int main(int count, char** words) {
    read_file("/proc/self/comm", text, sizeof text);
    printf("%s%s\n", text, program_invocation_name);
    EQUAL(read_file("/proc/self/cmdline", text, sizeof text), strlen(words[0]) + 1);
    CHECK(strcmp(text, words[0]) == 0);

    // The strings follow one another, which is what makes room for a title.
    char* end = words[0] + strlen(words[0]) + 1;
    for (char** variable = environ; *variable; end += strlen(*variable++) + 1)
        EQUAL(*variable, end);
    const size_t size = read_file("/proc/self/environ", text, sizeof text);
    CHECK(size >= end - environ[0] && memcmp(text, environ[0], end - environ[0]) == 0);
    for (size_t i = end - environ[0]; i < size; i++) EQUAL(text[i], 0);

    memset(words[0], 0, end - words[0]);
    strcpy(words[0], "server: idle");
    read_file("/proc/self/cmdline", text, sizeof text);
    puts(text);
    CHECK(prctl(PR_SET_NAME, "a name that is too long") == 0 && prctl(PR_GET_NAME, text) == 0);
    puts(text);
    puts("ok");
}
