// build: -O1
// A conservative collector stops each thread with a signal, and must find its only pointer in the
// registers of its context.
#include "../checks.h"

#include <semaphore.h>

enum { THREADS = 2, POINTER = 0x12345678 };
static sem_t stopped;
static volatile int epoch;
volatile int is_over, started;

void* juggle(void* pointer);
ASM(R"(
juggle:
    lock incl started(%rip)
2:  .irp name, rax, rcx, rdx, rsi, r8, r9, r10, r11
    mov %rdi, %\name; xor %edi, %edi; call 1f; mov %\name, %rdi; xor %\name, %\name
    .endr
    cmpl $0, is_over(%rip); je 2b
    mov %rdi, %rax
1:  ret
)");

static void on_stop(int number, siginfo_t* info, void* context) {
    int found = 0;
    for (int i = REG_R8; i <= REG_RCX; i++) found += REGISTERS(context)[i] == POINTER;
    CHECK(found > 0);
    const int seen = epoch;
    sem_post(&stopped);
    for (const sigset_t during = only(SIGPWR); epoch == seen;) sigsuspend(&during);
}

static void on_resume(int number, siginfo_t* info, void* context) {}

int main(void) {
    handle(SIGPWR, on_stop, 0), handle(SIGXCPU, on_resume, 0);
    mask(SIG_BLOCK, SIGXCPU);
    sem_init(&stopped, 0, 0);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) threads[i] = start_thread(juggle, (void*)POINTER);
    while (started < THREADS) usleep(100);
    for (int turn = 0; turn < 100; turn++) {
        for (int i = 0; i < THREADS; i++) pthread_kill(threads[i], SIGPWR);
        for (int i = 0; i < THREADS; i++) sem_wait(&stopped);
        epoch++;
        for (int i = 0; i < THREADS; i++) pthread_kill(threads[i], SIGXCPU);
        usleep(50);
    }
    is_over = 1;
    for (int i = 0; i < THREADS; i++) EQUAL(join(threads[i]), POINTER);
    puts("ok");
}
