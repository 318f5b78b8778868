// build: -O0 -g -w -fno-builtin
// The loader has string routines of its own, with no symbols. They get names that end with their blocks.
#include "scenarios.h"

#include <dlfcn.h>
#include <locale.h>
#include <pwd.h>
#include <regex.h>
#include <time.h>
#include <wchar.h>

// A copy whose start has that offset in its block.
static char* at_block_end(const char* text, int offset) {
    return strcpy((char*)malloc(offset + strlen(text) + 1) + offset, text);
}

SCENARIO(names_in_the_heap) {
    for (int offset = 0; offset < 17; offset++) {
        char *name = at_block_end("libm.so.6", offset), *symbol = at_block_end("cos", offset);
        char* missing = at_block_end("$ORIGIN/no/such/library.so", offset);
        void* library = dlopen(name, RTLD_NOW);
        CHECK(library && dlsym(library, symbol) && !dlsym(library, missing));
        CHECK(!dlopen(missing, RTLD_LAZY) && strlen(dlerror()) > 0);
        dlclose(library);
        free(name - offset), free(symbol - offset), free(missing - offset);
    }
}

SCENARIO(services_of_libc) {
    CHECK(setlocale(LC_ALL, at_block_end("C.UTF-8", 1)));
    CHECK(getpwnam(at_block_end("root", 2)));
    for (int offset = 0; offset < 33; offset++) {
        char *text = at_block_end("12.5 grüne Äpfel", offset), *printed, word[20];
        wchar_t* wide = malloc(17 * sizeof *wide);
        EQUAL(mbstowcs(wide, text, 17), 16);
        CHECK(asprintf(&printed, at_block_end("%s|%.3s|%ls", offset), text, text, wide) > 0);
        CHECK(strtod(text, NULL) == 12.5 && sscanf(text, "%*f %19s", word) == 1);
        CHECK(strcoll(text, printed) < 0 && strcasestr(printed, "PFEL") && !getenv(text));
        CHECK(memmem(text, strlen(text), "pfel", 4) && strtok(printed, "|") && strsep(&text, " "));
        free(printed), free(wide);
    }
    regex_t pattern;
    EQUAL(regcomp(&pattern, at_block_end("^(a|b)+[0-9]$", 3), REG_EXTENDED), 0);
    EQUAL(regexec(&pattern, at_block_end("abba7", 5), 0, NULL, 0), 0);
    regfree(&pattern);
}

SCENARIO(faults_inside_libc) {
    char *text = strdup("x"), *number = memcpy(malloc(2), "12", 2);
    free(text);
    sink = strlen(text + 1);  // <- Invalid read of size 1; 1 bytes inside a block of size 2 free'd
    sink = atoi(number);      // <- Invalid read of size 1; 0 bytes after a block of size 2
}
