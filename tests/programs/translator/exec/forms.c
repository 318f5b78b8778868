// build: -O1
// variants: -static
// Each way to execute a program gives it the same arguments, environment, names and descriptors.
#include "../checks.h"

#include <limits.h>
#include <sys/auxv.h>

static char *self, *words[] = {"other name", "", "two words", NULL};
static char* variables[] = {"A=1", "no value", "A=2", "", NULL};
static char bytes[4 << 20];

static int describe(int count, char** given) {
    char link[PATH_MAX] = "", name[32];
    CHECK(readlink("/proc/self/exe", link, sizeof link) > 0);
    read_file("/proc/self/comm", name, sizeof name);
    printf("%s as %s:", basename(link), (char*)getauxval(AT_EXECFN));
    // Kernels differ in what they call a program that is executed through a descriptor.
    if (strncmp((char*)getauxval(AT_EXECFN), "/dev/fd/", 8) != 0) printf(" %s", name);
    for (int i = 0; i < count; i++) printf(" [%s]", given[i]);
    for (char** variable = environ; *variable; variable++) printf(" {%s}", *variable);
    for (int file = 3; file < 1024; file++) {
        if (fcntl(file, F_GETFD) >= 0) printf(" %d", file);
    }
    puts("");
    return 42;
}

static void copy_self(void) {
    write_file("copy", bytes, read_file(self, bytes, sizeof bytes), 0700);
}

static void by_path(void) { execve(self, words, variables); }
static void by_proc(void) { execve("/proc/self/exe", words, variables); }
static void without_variables(void) { syscall(SYS_execve, self, words, NULL); }
static void by_relative_path(void) { copy_self(), execve("copy", words, variables); }
static void by_descriptor(void) { fexecve(open(self, O_RDONLY), words, variables); }
static void by_closing_path(void) { fexecve(open(self, O_PATH | O_CLOEXEC), words, variables); }

static void by_link(void) {
    unlink("link");
    CHECK(symlink(self, "link") == 0);
    execve("./link", words, variables);
}

static void by_search(void) {
    copy_self();
    setenv("PATH", "/missing:/dev/null:.", 1);
    execvpe("copy", words, variables);
}

static void in_folder(void) {
    copy_self();
    const int folder = open(".", O_PATH);
    CHECK(chdir("/") == 0);
    execveat(folder, "copy", words, variables, 0);
}

static void from_memory(void) {
    const int file = memfd_create("in memory", MFD_CLOEXEC);
    CHECK(write(file, bytes, read_file(self, bytes, sizeof bytes)) > 0);
    fexecve(file, words, variables);
}

static void with_descriptors(void) {
    dup2(1, 5), dup3(1, 6, O_CLOEXEC), dup2(1, 1000), close(0);
    by_path();
}

static void* from_other_thread(void* unused) { return by_path(), NULL; }
static void* spin(void* unused) {
    for (;;) continue;
}
static void beside_threads(void) { start_thread(spin, NULL), start_thread(spin, NULL), by_path(); }
static void from_thread(void) { start_thread(from_other_thread, NULL), spin(NULL); }
static void on_signal(int number, siginfo_t* info, void* context) { by_path(); }

static void from_handler(void) {
    use_alternate_stack(0);
    handle(SIGUSR1, on_signal, SA_ONSTACK);
    raise(SIGUSR1);
}

int main(int count, char** given) {
    if (count > 1) return describe(count, given);
    self = given[0];
    void (*const ways[])(void) = {by_path,     by_proc,     without_variables, by_relative_path,
                                  by_link,     by_search,   by_descriptor,     by_closing_path,
                                  in_folder,   from_memory, with_descriptors,  beside_threads,
                                  from_thread, from_handler};
    for (size_t i = 0; i < COUNT(ways); i++) {
        printf("%zu: ", i);
        EQUAL(in_child(ways[i]), 42);
    }
    puts("ok");
}
