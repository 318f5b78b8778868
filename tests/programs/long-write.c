// build: -O0 -g
// Prints its process id, then writes a million bytes to its standard output in one call. It has no
// signal handler, so that call cannot end early. Exits with 1 if it does.
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

int main(void) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    return write(STDOUT_FILENO, calloc(1, 1000000), 1000000) != 1000000;
}
