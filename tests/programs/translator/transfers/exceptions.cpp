// build: -O2 -w
// variants: -static
// Exceptions cross libc's frames, nest in destructors and move between threads. A thread's exit
// unwinds it, and an exception that nothing catches ends the process.
#include "../checks.h"

#include <exception>

static __thread int destroyed;
static std::exception_ptr carried;

struct Guard {
    ~Guard() { destroyed++; }
};

APART static int descend(int depth, void (*bottom)()) {
    Guard guard;
    if (depth == 0) return bottom(), 0;
    return descend(depth - 1, bottom) + 1;
}

static void throw_seven() { throw 7; }

static int caught_from(int depth, void (*bottom)()) {
    try {
        return -descend(depth, bottom);
    } catch (int value) {
        return value;
    }
}

struct Thrower {
    ~Thrower() { EQUAL(caught_from(3, throw_seven), 7); }
};

static void while_unwinding() {
    Thrower thrower;
    throw 8;
}

static void through_libc() {
    int numbers[50] = {};
    qsort(numbers, 50, sizeof(int), [](const void*, const void*) -> int { throw 9; });
}

static void* throw_often(void*) {
    for (int i = 0; i < 300; i++) {
        EQUAL(caught_from(i % 20, throw_seven), 7);
        EQUAL(caught_from(i % 3, while_unwinding), 8);
        EQUAL(caught_from(1, through_libc), 9);
        EQUAL(caught_from(i % 5, [] {}), -(i % 5));
    }
    return (void*)(long)destroyed;
}

static void* keep_and_exit(void*) {
    try {
        descend(5, throw_seven);
    } catch (...) {
        carried = std::current_exception();
    }
    struct Last {
        ~Last() { EQUAL(destroyed, 6 + 11), puts("unwound"); }
    } last;
    descend(10, [] { pthread_exit(nullptr); });
    return nullptr;
}

int main() {
    const pthread_t thread = start_thread(throw_often, nullptr);
    const long here = (long)throw_often(nullptr);
    EQUAL(join(thread), here);
    join(start_thread(keep_and_exit, nullptr));
    EQUAL(caught_from(2, [] { std::rethrow_exception(carried); }), 7);
    EQUAL(caught_from(5000, throw_seven), 7);
    EQUAL(in_child([] { close(2), descend(3, throw_seven); }), -SIGABRT);
    puts("ok");
}
