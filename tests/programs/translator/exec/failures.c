// build: -O1
// A failed exec gives the kernel's error, and the program goes on with all that it had.
#include "../checks.h"

#include <elf.h>
#include <sys/stat.h>

static char *words[] = {"name", "again", NULL}, program[1 << 20], long_word[1 << 18];
static size_t size;
static volatile int is_over, signals;

static void try_path(const char* what, const char* path, char** arguments) {
    EQUAL(execv(path, arguments), -1);
    printf("%s: %s\n", what, strerror(errno));
}

static void try_file(const char* what, const char* bytes, size_t length, int mode) {
    write_file("file", bytes, length, mode);
    try_path(what, "./file", words);
}

static void try_text(const char* what, const char* text) {
    try_file(what, text, strlen(text), 0700);
}

static void try_changed(const char* what, char* byte, char value) {
    const char old = *byte;
    *byte = value;
    try_file(what, program, size, 0700);
    *byte = old;
}

static void* spin(void* unused) {
    while (!is_over) continue;
    return NULL;
}

static void count_signal(int number, siginfo_t* info, void* context) { signals++; }

int main(int count, char** given) {
    CHECK(count == 1);
    size = read_file(given[0], program, sizeof program);
    memset(long_word, 'x', sizeof long_word - 1);
    const int closing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    const pthread_t thread = start_thread(spin, NULL);
    handle(SIGUSR1, count_signal, 0);

    try_path("missing", "./missing", words);
    try_path("no name", "", words);
    try_path("folder", "/", words);
    try_path("device", "/dev/null", words);
    try_path("under a file", "/dev/null/x", words);
    try_path("long name", long_word, words);
    unlink("pipe"), mkfifo("pipe", 0700), try_path("pipe", "./pipe", words);
    unlink("loop"), symlink("loop", "loop"), try_path("loop of links", "./loop", words);
    try_path("long argument", given[0], (char*[]){"name", long_word, NULL});
    char* many[101] = {};
    for (int i = 0; i < 100; i++) many[i] = long_word + sizeof long_word - 100000;
    try_path("many arguments", given[0], many);

    try_file("not executable", program, size, 0600);
    try_file("cut short", program, 40, 0700);
    try_text("empty", "");
    try_text("text", "echo no\n");
    try_text("no interpreter", "#!\n");
    try_text("missing interpreter", "#!/missing\n");
    try_text("carriage return", "#!/bin/sh\r\n");
    try_text("interpreter is a folder", "#!/\n");
    try_text("own interpreter", "#!./file\n");
    try_changed("object file", (char*)&((Elf64_Ehdr*)program)->e_type, ET_REL);
    try_changed("other machine", (char*)&((Elf64_Ehdr*)program)->e_machine, EM_VAX);
    try_changed("missing loader", memmem(program, size, "ld-linux", 8), 'x');
    write_file("file", program, size, 0700);
    const int writer = open("file", O_WRONLY);
    try_path("being written", "./file", words);
    FAILS(execveat(999, "", words, environ, AT_EMPTY_PATH), EBADF);
    FAILS(execveat(AT_FDCWD, "loop", words, environ, AT_SYMLINK_NOFOLLOW), ELOOP);
    FAILS(execveat(AT_FDCWD, given[0], words, environ, 1), EINVAL);

    EQUAL(fcntl(closing, F_GETFD), FD_CLOEXEC);
    EQUAL(dup(0), writer + 1);
    raise(SIGUSR1);
    EQUAL(signals, 1);
    is_over = 1;
    join(thread);
    puts("ok");
}
