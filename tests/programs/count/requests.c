// build: -O1 -g -fno-inline
// Each letter of the argument is a request: Start, stoP, Toggle, Zero, Dump. A digit D burns 10^D.
// -DCALLGRIND makes them with Valgrind's header.
#include "burn.h"

#ifdef CALLGRIND
#include <valgrind/callgrind.h>
#define sonde_count_start() CALLGRIND_START_INSTRUMENTATION
#define sonde_count_stop() CALLGRIND_STOP_INSTRUMENTATION
#define sonde_count_toggle() CALLGRIND_TOGGLE_COLLECT
#define sonde_count_zero() CALLGRIND_ZERO_STATS
#define sonde_count_dump(name) CALLGRIND_DUMP_STATS_AT(name)
#else
#include "../../../include/sonde.h"
#endif

static void obey(char letter) {
    static const long powers[] = {1, 10, 100, 1000, 10000, 100000};
    if (letter == 'S') sonde_count_start();
    if (letter == 'P') sonde_count_stop();
    if (letter == 'T') sonde_count_toggle();
    if (letter == 'Z') sonde_count_zero();
    if (letter == 'D') sonde_count_dump("halfway");
    if (letter >= '0' && letter <= '5') burn(powers[letter - '0']);
}

int main(int count, char** arguments) {
    for (const char* letter = arguments[count - 1]; *letter != '\0'; letter++) obey(*letter);
}
