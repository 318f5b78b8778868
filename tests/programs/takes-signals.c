// build: -O0 -g
// Prints its process id, then the number of each SIGINT, SIGTERM and SIGHUP that it gets. When its
// standard input ends, it keeps 2,222 bytes in shut_down and exits with 5.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void note(int number) {
    const char line[] = {'0' + number / 10, '0' + number % 10, '\n'};
    write(STDOUT_FILENO, line, sizeof line);
}

static void* start_up(void) { return malloc(1111); }
static void* shut_down(void) { return malloc(2222); }

int main(void) {
    start_up();
    signal(SIGINT, note);
    signal(SIGTERM, note);
    signal(SIGHUP, note);
    printf("%d\n", getpid());
    fflush(stdout);
    for (char byte; read(STDIN_FILENO, &byte, 1) > 0;) continue;
    return shut_down() ? 5 : 1;
}
