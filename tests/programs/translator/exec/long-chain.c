// build: -O1
// A process keeps its id through many execs, with as many arguments as xargs would pass.
#include "../checks.h"

enum { WORDS = 40000, TURNS = 12 };

int main(int count, char** given) {
    static char *words[WORDS + 1], turn[16], pid[16], large[100000] = "LARGE=";
    const int turns = count > 1 ? atoi(given[1]) : 0;
    memset(large + 6, 'x', sizeof large - 7);
    if (turns > 0) {
        EQUAL(count, WORDS);
        EQUAL(atoi(given[2]), getpid());
        for (int i = 3; i < WORDS; i++) CHECK(strcmp(given[i], "argument" + i % 8) == 0);
        CHECK(strcmp(environ[0], large) == 0 && !environ[1]);
    }
    if (turns == TURNS) return puts("ok"), 0;
    for (int i = 0; i < WORDS; i++) words[i] = "argument" + i % 8;
    sprintf(words[1] = turn, "%d", turns + 1);
    sprintf(words[2] = pid, "%d", getpid());
    execve("/proc/self/exe", words, (char*[]){large, NULL});
}
