// build: -O1
// The kernel's rules for a script's first line. This program is the interpreter.
#include "../checks.h"

#include <limits.h>
#include <sys/auxv.h>

static char* words[] = {"dropped", "last word", NULL};

static int describe(int count, char** given) {
    char link[PATH_MAX] = "", text[PATH_MAX];
    CHECK(readlink("/proc/self/exe", link, sizeof link) > 0);
    read_file("/proc/self/comm", text, sizeof text);
    printf("%s as %s, named %s", basename(link), (char*)getauxval(AT_EXECFN), text);
    for (int i = 0; i < count; i++) printf(" [%s]", given[i]);
    printf(" %zu bytes\n", read_file("/proc/self/cmdline", text, sizeof text));
    return 42;
}

static void write_script(const char* name, const char* text) {
    write_file(name, text, strlen(text), 0700);
}

static void by_path(void) { execv("./script", words); }
static void by_descriptor(void) { fexecve(open("script", O_RDONLY), words, environ); }
static void by_shell(void) { execvp("./script", words); }

static void try(const char* text, void (*way)(void)) {
    write_script("script", text);
    EQUAL(in_child(way), 42);
}

int main(int count, char** given) {
    if (count > 1) return describe(count, given);
    unlink("self");
    CHECK(symlink(given[0], "self") == 0);
    try("#!./self\nmore\n", by_path);
    try("#!self", by_path);
    try("#! \t./self \t one  argument\t \nmore\n", by_path);
    try("#!./self -x\r\n", by_path);
    char line[400] = "#!./self ";
    try(strcat(memset(line + 9, 'x', 350), "\n") - 9, by_path);

    write_script("inner", "#!./self innermost\n");
    write_script("middle", "#!./inner in the middle\n");
    try("#!./middle outermost\n", by_path);
    try("#!/usr/bin/env sh\necho \"$0 $1\"; exit 42\n", by_path);
    try("#!/bin/sh -e\necho \"$0 $1\"; exit 42\n", by_descriptor);
    try("echo \"$0 $1\"; exit 42\n", by_shell);
    puts("ok");
}
