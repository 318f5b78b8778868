#include "capture/process/witness.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "capture/clock.h"
#include "capture/process/inheritance.h"

namespace sonde::capture {
namespace {

// `pkill sonde` must not find it.
void take_another_name() {
    constexpr std::string_view name = "[witness]";
    const size_t size = base::read_file("/proc/self/cmdline").value_or("").size();
    std::memset(program_invocation_name, 0, size);
    name.copy(program_invocation_name, size != 0 ? size - 1 : 0);
    prctl(PR_SET_NAME, "witness");
}

[[noreturn]] void answer_questions(int channel) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, nullptr);
    take_another_name();
    Inheritance::let_go();
    close(STDERR_FILENO);
    for (char number = 0; read(channel, &number, 1) == 1;) {
        sigset_t wanted;
        sigemptyset(&wanted);
        sigaddset(&wanted, number);
        const timespec patience =
            as_timespec(10 * millisecond);  // For a sender that goes one by one.
        const char answer = sigtimedwait(&wanted, nullptr, &patience) == number ? 1 : 0;
        send(channel, &answer, 1, MSG_NOSIGNAL);
    }
    _exit(0);
}

}  // namespace

Witness::Witness() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
    channel_ = base::Descriptor(ends[0]);
    const base::Descriptor far_end(ends[1]);
    const timeval patience{.tv_sec = 1};
    setsockopt(channel_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    // With no signal for its end, it is a child that a plain waitpid does not count.
    pid_ = static_cast<pid_t>(syscall(SYS_clone, 0, nullptr, nullptr, nullptr, nullptr));
    if (pid_ != 0) return;
    channel_.close();
    answer_questions(far_end.get());
}

Witness::~Witness() {
    if (pid_ <= 0) return;
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, __WALL);
}

bool Witness::also_got(int signal) const {
    auto byte = static_cast<char>(signal);
    return send(channel_.get(), &byte, 1, MSG_NOSIGNAL) == 1 &&
           read(channel_.get(), &byte, 1) == 1 && byte == 1;
}

}  // namespace sonde::capture
