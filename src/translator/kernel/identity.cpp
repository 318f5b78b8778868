#include "translator/kernel/identity.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>

#include "translator/support/program_memory.h"

namespace sonde::translator {
namespace {

Path executable;

bool names_executable(uint64_t address) {
    std::array<char, 48> buffer;
    if (executable[0] == '\0' || !read_program_text(address, buffer)) return false;
    const std::string_view path = buffer.data();
    if (!path.starts_with("/proc/") || !path.ends_with("/exe")) return false;
    return path == "/proc/self/exe" || path == "/proc/thread-self/exe" ||
           path == Text("/proc/", wire::system_call(SYS_getpid), "/exe").view();
}

bool follows_links(const SystemCall& call) {
    switch (call.number) {
        case SYS_open:
            return (call.arguments[1] & O_NOFOLLOW) == 0;
        case SYS_openat:
            return (call.arguments[2] & O_NOFOLLOW) == 0;
        case SYS_newfstatat:
            return (call.arguments[3] & AT_SYMLINK_NOFOLLOW) == 0;
        case SYS_statx:
            return (call.arguments[2] & AT_SYMLINK_NOFOLLOW) == 0;
        default:
            return true;
    }
}

}  // namespace

std::string_view path_of_descriptor(long descriptor, Path& buffer) {
    const long size =
        wire::system_call(SYS_readlink, Text("/proc/thread-self/fd/", descriptor).c_str(),
                          buffer.data(), buffer.size() - 1);
    buffer[std::max(size, 0L)] = '\0';
    return buffer.data();
}

void set_executable(long descriptor) { path_of_descriptor(descriptor, executable); }

uint64_t see_through(uint64_t path) {
    return path != 0 && names_executable(path) ? address_of(executable.data()) : path;
}

long read_link(Thread& thread, const SystemCall& call) {
    const uint64_t* arguments = &call.arguments[call.number == SYS_readlinkat ? 1 : 0];
    const auto room = static_cast<int>(arguments[2]);
    if (room <= 0 || !names_executable(arguments[0])) return pass_to_kernel(thread, call);
    const size_t size = std::min<size_t>(std::strlen(executable.data()), room);
    auto* buffer = reinterpret_cast<char*>(arguments[1]);
    return copy_guarded(buffer, executable.data(), size) ? static_cast<long>(size) : -EFAULT;
}

long use_path(Thread& thread, SystemCall call) {
    uint64_t& path = call.arguments[call.number == SYS_open || call.number == SYS_stat ? 0 : 1];
    if (follows_links(call)) path = see_through(path);
    return pass_to_kernel(thread, call);
}

}  // namespace sonde::translator
