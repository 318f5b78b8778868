// build: -O1
// A program can still be executed after its launcher has restricted the process.
#include "../checks.h"

#include <grp.h>
#include <sys/personality.h>

static void launch(void) { execl("/bin/sh", "sh", "-c", "/bin/echo $0; exit 42", "started", NULL); }

static void launch_with(int resource, long value) {
    CHECK(setrlimit(resource, &(struct rlimit){value, value}) == 0);
    launch();
}

static void few_descriptors(void) { launch_with(RLIMIT_NOFILE, 8); }
static void small_stack(void) { launch_with(RLIMIT_STACK, 256 << 10); }
static void no_file_size(void) { launch_with(RLIMIT_FSIZE, 0); }
static void few_addresses(void) { launch_with(RLIMIT_AS, 1L << 30); }
static void little_data(void) { launch_with(RLIMIT_DATA, 256 << 20); }
static void fixed_addresses(void) { personality(ADDR_NO_RANDOMIZE), launch(); }

static void other_user(void) {
    if (geteuid() == 0) CHECK(setgroups(0, NULL) == 0 && setgid(65534) == 0 && setuid(65534) == 0);
    launch();
}

static void large_stack(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    launch_with(RLIMIT_STACK, limit.rlim_max);
}

int main(void) {
    void (*const ways[])(void) = {few_descriptors, small_stack,     large_stack, no_file_size,
                                  other_user,      fixed_addresses, little_data, few_addresses};
    for (size_t i = 0; i < COUNT(ways); i++) printf("%zu: %d\n", i, in_child(ways[i]));
    puts("ok");
}
