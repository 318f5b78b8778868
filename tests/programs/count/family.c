// build: -O1 -g -fno-inline
// Burns 10 before a fork, 200 in the child, 3,000 in a child of vfork, 40,000 in the program that
// this one executes, and 500,000 at the end.
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

int main(int count, char** arguments) {
    if (count > 1) {
        burn(40000);
        return 0;
    }
    burn(10);
    if (fork() == 0) {
        burn(200);
        _exit(0);
    }
    wait(NULL);
    if (vfork() == 0) {
        burn(3000);
        execl("/nonexistent", "nothing", NULL);
        execl(arguments[0], arguments[0], "again", NULL);
        _exit(1);
    }
    wait(NULL);
    burn(500000);
    return 3;
}
