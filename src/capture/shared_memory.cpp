#include "capture/shared_memory.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.h"
#include "base/own_files.h"
#include "capture/process/proc.h"

namespace sonde::capture {

std::string find_own_file(std::string_view name) {
    std::string path = base::own_file_path(name);
    if (access(path.c_str(), R_OK) != 0) {
        throw base::Error(
            fmt::format("cannot read {}: {}. Keep Sonde's bin and lib folders together.", path,
                        base::describe_errno(errno)),
            base::status_recording_failed);
    }
    return path;
}

std::string own_descriptor_path(const base::Descriptor& file) {
    return proc_path(getpid(), fmt::format("fd/{}", file.get()));
}

void size_and_seal(const base::Descriptor& file, uint64_t size) {
    if (!file) base::fail("shared memory cannot be made: {}", base::describe_errno(errno));
    // When Sonde attaches, the target makes the file, and could have put any other in its place.
    const int seals = fcntl(file.get(), F_GET_SEALS);
    if (seals < 0 || (seals & F_SEAL_SEAL) != 0) base::fail("shared memory cannot be sealed");
    // The limit on file size applies to shared memory too, and breaking it raises SIGXFSZ.
    rlimit limit{};
    getrlimit(RLIMIT_FSIZE, &limit);
    if (limit.rlim_max < size) base::fail("the limit on file size (ulimit -f) is too low");
    const rlimit raised{limit.rlim_max, limit.rlim_max};
    setrlimit(RLIMIT_FSIZE, &raised);
    const int error = ftruncate(file.get(), static_cast<off_t>(size)) == 0 ? 0 : errno;
    setrlimit(RLIMIT_FSIZE, &limit);
    if (error != 0) base::fail("shared memory cannot be made: {}", base::describe_errno(error));
    // Otherwise a target could shrink it, and the recorder would die of SIGBUS.
    struct stat status {};
    if (fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0 ||
        fstat(file.get(), &status) != 0 || static_cast<uint64_t>(status.st_size) != size) {
        base::fail("shared memory cannot be sealed");
    }
}

// The list is in the recorder's own memory, unlike a robust mutex's links. It replaces libc's list,
// which is empty: Sonde uses no robust mutexes.
LifeSign::LifeSign() : owner_(gettid()) {
    held_locks_.list.next = held_lock_.next = &held_locks_.list;
    syscall(SYS_set_robust_list, &held_locks_, sizeof held_locks_);
}

LifeSign::~LifeSign() { syscall(SYS_set_robust_list, nullptr, sizeof held_locks_); }

void LifeSign::show_at(std::atomic<uint32_t>& word) {
    word = owner_;
    held_locks_.futex_offset = reinterpret_cast<long>(&word) - reinterpret_cast<long>(&held_lock_);
    held_locks_.list.next = &held_lock_;
}

}  // namespace sonde::capture
