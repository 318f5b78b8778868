// A breakpoint without its tracer kills the program. So the tracer is a process of its own, with
// another name and in another process group: when Sonde is killed, even by SIGKILL, the tracer
// sees their channel close and lifts the breakpoints. It also keeps the stops of traced threads
// apart from Sonde's waiting for its command.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>

#include "base/descriptor.h"
#include "profile/run.h"

namespace sonde::capture::stacks {

struct Message {
    enum class Kind : uint8_t {
        start,     // To the tracer: trace the process `pid`.
        ready,     // From it: the process is traced.
        finish,    // To it: the recording is over, and the command has `status` if it has ended.
        finished,  // From it: `text` is the recording's path, if it can be read back.
        failed,    // From it: `text` and `error_status` are a base::Error's.
    };

    Kind kind = Kind::start;
    pid_t pid = 0;
    std::optional<profile::ExitStatus> status;
    int error_status = 0;
    std::string text;
};

class Channel {
public:
    explicit Channel(base::Descriptor socket = {}) : socket_(std::move(socket)) {}

    int descriptor() const { return socket_.get(); }
    void send(const Message& message) const;
    // Waits for one. Empty if the other end has gone.
    std::optional<Message> receive() const;
    // Whether `receive` would return at once.
    bool has_news() const;

private:
    base::Descriptor socket_;
};

class TracerProcess {
public:
    // Runs `work` in the new process, and sends back what it throws. No other thread may be
    // running.
    explicit TracerProcess(const std::function<void(const Channel&)>& work);
    TracerProcess(const TracerProcess&) = delete;
    TracerProcess& operator=(const TracerProcess&) = delete;
    // Waits for it to leave.
    ~TracerProcess();

    const Channel& channel() const { return channel_; }

    // The next message. Throws base::Error if the tracer has failed or died.
    Message answer() const;

private:
    pid_t pid_ = 0;
    Channel channel_;
};

}  // namespace sonde::capture::stacks
