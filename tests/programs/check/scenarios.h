// A program of scenarios runs those that its arguments name, and then prints "ok". Include it first.
//
// A comment of "<-" and phrases, with "; " between them, marks an error at its line, or at the code
// before it. The error's text must hold each phrase. "@NAME" stands for the line whose comment is
// "@NAME", which must be in one of its other stacks, and "at NAME" moves the error itself there.
#pragma once
#include "../translator/checks.h"

#ifdef __clang__
#undef APART
#define APART __attribute__((noinline))
#endif

typedef struct {
    const char* name;
    void (*run)(void);
} Scenario;

#define SCENARIO(name)                                                                     \
    APART static void scenario_##name(void);                                               \
    __attribute__((used, section("scenarios"), aligned(16))) static Scenario entry_##name = \
        {#name, scenario_##name};                                                          \
    static void scenario_##name(void)

#define SKIP_IF(condition) \
    if (condition) return (void)printf("skipped %s\n", current_scenario)
#define SKIP_WITHOUT(feature) SKIP_IF(!__builtin_cpu_supports(feature))
// Valgrind 3.19 cannot run it, or gives another answer.
#define NOT_FOR_PEER SKIP_IF(getenv("SONDE_TEST_PEER"))

// The compiler knows nothing of the result, and must assume that what it points to is used.
#define HIDE(value)                                          \
    ({                                                       \
        __typeof__((value) + 0) hidden_ = (value);           \
        __asm__ volatile("" : "+r"(hidden_) : : "memory"); \
        hidden_;                                             \
    })

// Memcheck drops a load whose value is not used.
#define READ(type, address) (sink = *(volatile type*)HIDE(address))
#define WRITE(type, address) (*(volatile type*)HIDE(address) = 1)
// A branch on the value, at any level of optimisation.
#define DECIDE(value) \
    ({ __asm__ volatile("test %0, %0; jz 1f; nop; 1:" : : "r"((long)(value)) : "cc"); })

static volatile long sink;
static const char* current_scenario;
static char* own_path;
extern Scenario __start_scenarios[], __stop_scenarios[];

int main(int count, char** names) {
    own_path = names[0];
    setvbuf(stdout, NULL, _IONBF, 0);
    while ((current_scenario = *++names)) {
        const Scenario* scenario = __start_scenarios;
        while (scenario < __stop_scenarios && strcmp(scenario->name, current_scenario)) scenario++;
        if (scenario == __stop_scenarios) errx(2, "there is no scenario %s", current_scenario);
        scenario->run();
    }
    puts("ok");
}
