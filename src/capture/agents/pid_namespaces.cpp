#include "capture/agents/pid_namespaces.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/error.h"
#include "capture/process/proc.h"

namespace sonde::capture {
namespace {

uint64_t namespace_of(pid_t pid) {
    struct stat status {};
    stat(proc_path(pid, "ns/pid").c_str(), &status);
    return status.st_ino;
}

}  // namespace

void check_proc() {
    std::error_code error;
    if (std::filesystem::read_symlink("/proc/self", error) == std::to_string(getpid())) return;
    throw base::Error(
        "/proc is not mounted, or belongs to another PID namespace, and Sonde cannot record "
        "without it. Mount one, as `unshare --mount-proc` does.",
        base::status_recording_failed);
}

pid_t find_sender(pid_t root, pid_t inner_pid, uint32_t image, const wire::Hello& hello) {
    static const uint64_t own_namespace = namespace_of(getpid());
    if (hello.pid_namespace == own_namespace || root == 0) return inner_pid;
    for (const pid_t pid : read_descendants({root})) {
        if (read_inner_id(pid, pid) != inner_pid) continue;
        if (read_value<uint32_t>(pid, hello.number_address) == image) return pid;
        if (hello.pid_namespace != 0 && hello.pid_namespace == namespace_of(pid)) return pid;
    }
    return inner_pid;
}

pid_t find_thread(pid_t pid, pid_t inner_tid) {
    for (const pid_t tid : read_threads(pid)) {
        if (read_inner_id(pid, tid) == inner_tid) return tid;
    }
    return inner_tid;
}

}  // namespace sonde::capture
