#include "capture/stacks/tracer_process.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "base/error.h"

namespace sonde::capture::stacks {
namespace {

// A message as it travels.
struct Packet {
    Message::Kind kind{};
    pid_t pid = 0;
    std::optional<profile::ExitStatus> status;
    int error_status = 0;
    std::array<char, 8192> text{};
};

[[noreturn]] void fail_to_start() {
    throw base::Error("cannot start the tracer: " + base::describe_errno(errno),
                      base::status_recording_failed);
}

[[noreturn]] void work_and_exit(const std::function<void(const Channel&)>& work,
                                const Channel& channel) {
    prctl(PR_SET_NAME, "stacks-tracer");
    setpgid(0, 0);
    // It is now in the background, and must still be able to write to the terminal.
    std::signal(SIGTTOU, SIG_IGN);
    Message failure{.kind = Message::Kind::failed, .error_status = base::status_recording_failed};
    try {
        work(channel);
        _exit(0);
    } catch (const base::Error& error) {
        failure.error_status = error.status();
        failure.text = error.what();
    } catch (const std::exception& error) {
        failure.text = error.what();
    }
    channel.send(failure);
    _exit(0);
}

}  // namespace

void Channel::send(const Message& message) const {
    Packet packet{message.kind, message.pid, message.status, message.error_status};
    message.text.copy(packet.text.data(), packet.text.size() - 1);
    ::send(socket_.get(), &packet, sizeof packet, MSG_NOSIGNAL);
}

std::optional<Message> Channel::receive() const {
    Packet packet;
    ssize_t size = 0;
    // The other end resets the channel if it leaves with a message unread. Its own are still there.
    while ((size = recv(socket_.get(), &packet, sizeof packet, 0)) < 0) {
        if (errno != EINTR && errno != ECONNRESET) break;
    }
    if (size != sizeof packet) return std::nullopt;
    return Message{packet.kind, packet.pid, packet.status, packet.error_status, packet.text.data()};
}

bool Channel::has_news() const {
    pollfd wanted{socket_.get(), POLLIN, 0};
    return poll(&wanted, 1, 0) == 1;
}

TracerProcess::TracerProcess(const std::function<void(const Channel&)>& work) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_to_start();
    channel_ = Channel(base::Descriptor(ends[0]));
    const Channel far_end{base::Descriptor(ends[1])};
    pid_ = fork();
    if (pid_ < 0) fail_to_start();
    if (pid_ != 0) return;
    channel_ = Channel();
    work_and_exit(work, far_end);
}

TracerProcess::~TracerProcess() {
    // Later children may hold copies of the descriptor.
    shutdown(channel_.descriptor(), SHUT_RDWR);
    waitpid(pid_, nullptr, 0);
}

Message TracerProcess::answer() const {
    const std::optional<Message> message = channel_.receive();
    if (!message) {
        throw base::Error(
            "the tracer was killed. The program will die of SIGTRAP if it reaches a breakpoint.",
            base::status_recording_failed);
    }
    if (message->kind != Message::Kind::failed) return *message;
    throw base::Error(message->text, message->error_status);
}

}  // namespace sonde::capture::stacks
