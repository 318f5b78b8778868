// build: -O1
// A container's first process has the id 1, and starts threads and programs there.
#include "../checks.h"

static void* own_id(void* unused) { return (void*)(long)gettid(); }

static void first_process(void) {
    EQUAL(getpid(), 1);
    EQUAL(join(start_thread(own_id, NULL)), 2);
    execl("/bin/sh", "sh", "-c", "/bin/echo $$; exit 42", NULL);
}

int main(void) {
    NEEDS(unshare(CLONE_NEWPID) == 0 || unshare(CLONE_NEWUSER | CLONE_NEWPID) == 0);
    EQUAL(in_child(first_process), 42);
    puts("ok");
}
