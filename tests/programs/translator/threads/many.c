// build: -O1
// Hundreds of threads live at once, and thousands come and go.
#include "../checks.h"

enum { AT_ONCE = 300, IN_TURN = 2000 };
static pthread_barrier_t all_started;
static __thread long own;

static void* meet(void* value) {
    own = (long)value;
    pthread_barrier_wait(&all_started);
    return (void*)own;
}

static void* give_back(void* value) { return value + own++; }

int main(void) {
    pthread_t threads[AT_ONCE];
    pthread_barrier_init(&all_started, NULL, AT_ONCE);
    for (long i = 0; i < AT_ONCE; i++) threads[i] = start_thread(meet, (void*)i);
    for (long i = 0; i < AT_ONCE; i++) EQUAL(join(threads[i]), i);
    for (long i = 0; i < IN_TURN; i++) EQUAL(join(start_thread(give_back, (void*)i)), i);
    puts("ok");
}
