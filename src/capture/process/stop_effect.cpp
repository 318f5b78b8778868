#include "capture/process/stop_effect.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <termios.h>
#include <unistd.h>

#include <climits>

#include "base/descriptor.h"
#include "capture/process/proc.h"

namespace sonde::capture {
namespace {

bool works_in_parts(const Wait& wait) {
    if (wait.is_among({SYS_write, SYS_sendto})) return wait.arguments[2] > PIPE_BUF;
    if (wait.call == SYS_recvfrom) return (wait.arguments[3] & MSG_WAITALL) != 0;
    if (wait.call == SYS_recvmsg) return (wait.arguments[2] & MSG_WAITALL) != 0;
    return wait.is_among({SYS_writev, SYS_sendmsg, SYS_sendmmsg, SYS_recvmmsg, SYS_sendfile,
                          SYS_splice, SYS_io_getevents, SYS_io_pgetevents});
}

// These calls do not keep the time that is left.
bool has_forgetful_timeout(const Wait& wait) {
    const auto& arguments = wait.arguments;
    if (wait.is_among({SYS_epoll_wait, SYS_epoll_pwait})) return static_cast<int>(arguments[3]) > 0;
    if (wait.is_among({SYS_epoll_pwait2, SYS_semtimedop})) return arguments[3] != 0;
    if (wait.call == SYS_rt_sigtimedwait) return arguments[2] != 0;
    return wait.call == SYS_io_uring_enter;
}

// Other devices may notice that a copy of their descriptor is closed. The numbers are those of the
// kernel's devices.txt: consoles and serial ports, pseudo-terminals, and USB's serial ports.
bool is_terminal_device(const struct stat& status) {
    const unsigned kind = major(status.st_rdev);
    return S_ISCHR(status.st_mode) && (kind == 4 || kind == 5 || (kind >= 136 && kind <= 143) ||
                                       kind == 166 || kind == 188 || kind == 204);
}

// Linux 5.6.
base::Descriptor copy_descriptor(pid_t tid, int number) {
    const pid_t pid = read_process_id(tid);
    const base::Descriptor process(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
    return base::Descriptor(static_cast<int>(syscall(SYS_pidfd_getfd, process.get(), number, 0)));
}

StopEffect effect_on_socket(int socket, bool reads) {
    int least = 1;
    socklen_t size = sizeof least;
    if (reads && getsockopt(socket, SOL_SOCKET, SO_RCVLOWAT, &least, &size) == 0 && least > 1) {
        return StopEffect::may_cut_short;
    }
    timeval limit{};
    size = sizeof limit;
    getsockopt(socket, SOL_SOCKET, reads ? SO_RCVTIMEO : SO_SNDTIMEO, &limit, &size);
    return limit.tv_sec != 0 || limit.tv_usec != 0 ? StopEffect::restarts_timeout
                                                   : StopEffect::none;
}

StopEffect effect_on_terminal(int terminal) {
    termios settings{};
    if (tcgetattr(terminal, &settings) != 0 || (settings.c_lflag & ICANON) != 0)
        return StopEffect::none;
    if (settings.c_cc[VMIN] > 1) return StopEffect::may_cut_short;
    return settings.c_cc[VTIME] != 0 ? StopEffect::restarts_timeout : StopEffect::none;
}

}  // namespace

StopEffect effect_of_stop(pid_t tid, const Wait& wait) {
    if (works_in_parts(wait)) return StopEffect::may_cut_short;
    if (has_forgetful_timeout(wait)) return StopEffect::restarts_timeout;
    const bool reads =
        wait.is_among({SYS_read, SYS_readv, SYS_recvfrom, SYS_recvmsg, SYS_accept, SYS_accept4});
    if (!reads && !wait.is_among({SYS_write, SYS_sendto, SYS_connect})) return StopEffect::none;

    const auto number = static_cast<int>(wait.arguments[0]);
    struct stat status {};
    if (stat(proc_path(tid, fmt::format("fd/{}", number)).c_str(), &status) != 0)
        return StopEffect::none;
    const bool is_socket = S_ISSOCK(status.st_mode);
    if (!is_socket && !(reads && is_terminal_device(status))) return StopEffect::none;
    const base::Descriptor copy = copy_descriptor(tid, number);
    if (!copy) return StopEffect::restarts_timeout;  // It may have one.
    return is_socket ? effect_on_socket(copy.get(), reads) : effect_on_terminal(copy.get());
}

}  // namespace sonde::capture
