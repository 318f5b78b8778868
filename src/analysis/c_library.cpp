#include "analysis/c_library.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "base/text.h"

namespace sonde::analysis {
namespace {

using NameSet = absl::flat_hash_set<std::string>;

NameSet split_names(std::string_view text) {
    NameSet names;
    for (const std::string_view name : base::split(text, " ")) names.emplace(name);
    return names;
}

bool has_name(const NameSet& names, std::string_view name) {
    return names.contains(absl::string_view(name.data(), name.size()));
}

}  // namespace

std::string_view c_name(std::string_view name) {
    name = name.substr(0, name.find_first_of(".@"));
    if (!name.starts_with('_')) return name;
    for (const std::string_view prefix : {"GI_", "libc_", ""}) {
        name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
        if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
    }
    if (name.ends_with("_nocancel")) return name.substr(0, name.rfind('_'));
    // A string function has a version for each kind of processor.
    const bool has_versions = name.starts_with("mem") || name.starts_with("str");
    return has_versions ? name.substr(0, name.find('_')) : name;
}

bool is_system_call(std::string_view name) {
    static const NameSet names = split_names(
        "accept accept4 access brk clock_nanosleep close connect dup dup2 epoll_ctl epoll_pwait "
        "epoll_wait execve faccessat fcntl fcntl64 fdatasync fork fstat fstat64 fstatat fstatat64 "
        "fsync ftruncate ftruncate64 getcwd getdents64 getpid getppid getrandom getrusage gettid "
        "getuid ioctl kill lseek lseek64 lstat lstat64 madvise mkdir mmap mmap64 mprotect mremap "
        "msync munmap nanosleep open open64 openat openat64 pipe pipe2 poll ppoll pread pread64 "
        "pselect pthread_sigmask pwrite pwrite64 read readlink readv recv recvfrom recvmsg rename "
        "rmdir sched_yield select send sendfile sendmsg sendto setsockopt sigaction sigprocmask "
        "socket stat stat64 statx syscall unlink vfork wait4 waitpid write writev");
    return has_name(names, name);
}

bool is_c_library_function(std::string_view name) {
    static const NameSet names = split_names(
        "abort aligned_alloc atof atoi atol bcmp bsearch calloc cfree clock_gettime clone clone3 "
        "cos dl_main dlopen dlsym do_lookup_x exit exp fclose fflush fgetc fgets fopen fprintf "
        "fputc fputs fread free fscanf futex_wait fwrite getc getdelim getenv getline gettimeofday "
        "log malloc malloc_consolidate memalign memchr memcmp memcpy memmove memset msort_with_tmp "
        "new_do_write posix_memalign pow printf putc putchar puts qsort qsort_r rand random "
        "random_r realloc sbrk sin sleep snprintf sprintf sqrt sscanf start_thread strcasecmp "
        "strcat strchr strcmp strcpy strdup strlen strncmp strncpy strndup strrchr strstr strtod "
        "strtol strtoul sysmalloc tcache_get tcache_put unlink_chunk usleep vfprintf vsnprintf");
    return has_name(names, name) || is_system_call(name) || name.starts_with("pthread_");
}

bool is_startup_name(std::string_view name) {
    static const NameSet names = split_names("_start start_thread clone3 __clone __clone3");
    return name.starts_with("__libc_start_") || name == "(below main)" || has_name(names, name);
}

bool enters_kernel(std::string_view name) {
    static const NameSet names = split_names(
        "[kernel] [kernel.kallsyms] apic_timer_interrupt async_page_fault do_syscall_64 page_fault "
        "ret_from_fork ret_from_fork_asm ret_from_intr system_call system_call_fastpath tracesys");
    return name.ends_with("_[k]") || name.starts_with("entry_SYSCALL") ||
           name.starts_with("asm_exc_") || name.starts_with("asm_sysvec_") || has_name(names, name);
}

}  // namespace sonde::analysis
