// build: -O1
// variants: -static
// /proc/self/exe is the program, under each of its names and through each call.
#include "../checks.h"

#include <limits.h>
#include <sys/stat.h>

static char wanted[PATH_MAX];
static struct stat program;

static void check_link(int folder, const char* name) {
    printf("%s\n", name[0] == 'e' || name[6] > '9' ? name : "by number");
    char text[PATH_MAX] = "";
    EQUAL(readlinkat(folder, name, text, sizeof text), strlen(wanted));
    CHECK(strcmp(text, wanted) == 0);
    struct stat status;
    const int file = openat(folder, name, O_RDONLY);
    CHECK(fstat(file, &status) == 0 && status.st_ino == program.st_ino);
    close(file);
    CHECK(fstatat(folder, name, &status, 0) == 0 && status.st_ino == program.st_ino);
    CHECK(fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(status.st_mode));
    struct statx more;
    CHECK(statx(folder, name, 0, STATX_INO, &more) == 0 && more.stx_ino == program.st_ino);
}

static void check_all(void) {
    char name[64];
    check_link(AT_FDCWD, "/proc/self/exe");
    sprintf(name, "/proc/%d/exe", getpid());
    check_link(AT_FDCWD, name);
    check_link(AT_FDCWD, "/proc/thread-self/exe");
}

int main(int count, char** words) {
    CHECK(realpath(words[0], wanted) && stat(wanted, &program) == 0);
    CHECK(chdir("/") == 0);
    check_all();
    EQUAL(in_child(check_all), 0);

    char text[PATH_MAX] = "xxxxx";
    EQUAL(readlink("/proc/self/exe", text, 3), 3);
    CHECK(memcmp(text, wanted, 3) == 0 && text[3] == 'x');
    CHECK(realpath("/proc/self/exe", text) && strcmp(text, wanted) == 0);
    struct stat status;
    CHECK(fstat(syscall(SYS_open, "/proc/self/exe", O_RDONLY), &status) == 0);
    EQUAL(status.st_ino, program.st_ino);
    CHECK(syscall(SYS_stat, "/proc/self/exe", &status) == 0 && status.st_ino == program.st_ino);
    puts("ok");
}
