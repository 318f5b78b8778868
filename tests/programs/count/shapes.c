// build: -O1 -g -fno-inline -pthread -Wl,-z,lazy
// Calls of every shape, with costs that are known exactly.
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>

#include "burn.h"

static volatile int sink;
static jmp_buf landing;

static void often(void) {
    for (int i = 0; i < 50; i++) burn(2);  // <- often
}

static void once(void) { burn(100000); }

void hop(long n);
ASSEMBLY_FUNCTION(hop, "nop\njmp skip");
ASSEMBLY_FUNCTION(skip, "nop\nnop\njmp burn");

// They reach each other n times by tail calls.
void even(long n);
ASSEMBLY_FUNCTION(even, "sub $1, %rdi\njnz odd\nret");
ASSEMBLY_FUNCTION(odd, "jmp even");

static void descend(int depth) {
    burn(3);
    if (depth > 1) descend(depth - 1);
    sink = depth;
}

static void thrower(void) { longjmp(landing, 1); }
static void middle(void) { thrower(); }
static void catcher(void) {
    if (setjmp(landing) == 0) middle();
    burn(20);
}

static void handler(int number) { burn(number * 0 + 30); }
static void signalled(void) {
    signal(SIGUSR1, handler);
    raise(SIGUSR1);
    burn(40);
}

static void through_table(void) {
    long (*volatile pointer)(long) = labs;
    for (int i = 0; i < 7; i++) sink = rand_r(&(unsigned){1});
    sink = pointer(-1);
}

static void* worker(void* rounds) {
    for (long i = 0; i < (long)rounds; i++) burn(1);
    return NULL;
}

// Two call sites at each of 12 levels make 4,095 contexts for this function alone.
static void branch_out(int levels) {
    burn(1);
    if (levels == 1) return;
    branch_out(levels - 1);
    branch_out(levels - 1);
    sink = levels;
}

int main(void) {
    pthread_t threads[3];
    for (long i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, worker, (void*)(100000 * (i + 1)));
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
    often();
    hop(10);
    even(1000);
    descend(200);
    catcher();
    signalled();
    through_table();
    branch_out(12);
    once();
}
