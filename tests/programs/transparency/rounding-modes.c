// build: -O2 -g -frounding-math -lm
// Divides and converts under each rounding mode, allocating in between, and reads the sticky
// exception flags. Modes must persist and affect SSE arithmetic. Prints "ok".
#include <err.h>
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(c) ((c) ? (void)0 : errx(1, "line %d: %s", __LINE__, #c))

static volatile double one = 1, three = 3, zero = 0, half_way = 2.5, quotients[4];

int main(void) {
    const int modes[] = {FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO, FE_TONEAREST};
    const long rounded[] = {2, 3, 2, 2};
    for (int i = 0; i < 4; i++) {
        CHECK(fesetround(modes[i]) == 0);
        void* volatile block = malloc(100);
        free(block);
        CHECK(fegetround() == modes[i]);
        CHECK(lrint(half_way) == rounded[i]);
        quotients[i] = one / three;
    }
    CHECK(quotients[1] == nextafter(quotients[0], 1));
    CHECK(quotients[2] == quotients[0]);
    feclearexcept(FE_ALL_EXCEPT);
    for (int i = 0; i < 2000; i++) {
        void* volatile block = malloc(1 + i * 500);
        free(block);
    }
    CHECK(fetestexcept(FE_ALL_EXCEPT) == 0);
    quotients[0] = one / zero;
    CHECK(fetestexcept(FE_ALL_EXCEPT) == FE_DIVBYZERO);
    puts("ok");
}
