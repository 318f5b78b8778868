#include "cli/check/log.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.h"
#include "cli/console.h"

namespace sonde::cli {
namespace {

// A closed standard stream must stay closed, and be written to by nobody.
base::Descriptor private_copy(int number) {
    return base::Descriptor(fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

base::Descriptor take_descriptor(const Destination& destination) {
    base::Descriptor copy = private_copy(destination.number);
    if (destination.option.empty()) return copy;
    if (!copy || (fcntl(copy.get(), F_GETFL) & O_ACCMODE) == O_RDONLY) {
        base::fail("{}: that descriptor is not open for writing", destination.option);
    }
    if (destination.number > STDERR_FILENO) fcntl(destination.number, F_SETFD, FD_CLOEXEC);
    return copy;
}

base::Descriptor connect_to(const Destination& destination) {
    const base::Descriptor socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const sockaddr_in address{.sin_family = AF_INET,
                              .sin_port = htons(destination.listener->port),
                              .sin_addr = {destination.listener->address}};
    if (!socket ||
        connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
        base::fail("{}: cannot connect: {}", destination.option, base::describe_errno(errno));
    }
    return private_copy(socket.get());
}

}  // namespace

Log::Log(Destination destination, bool has_time_stamps)
    : destination_(std::move(destination)), has_time_stamps_(has_time_stamps) {
    if (destination_.listener) {
        output_ = connect_to(destination_);
    } else if (!destination_.pattern && destination_.number >= 0) {
        output_ = take_descriptor(destination_);
    }
}

void Log::start(uint32_t pid) {
    const std::lock_guard lock(mutex_);
    if (!switch_to_file_of(pid)) {
        base::fail("{}: cannot create the file: {}", destination_.option,
                   base::describe_errno(errno));
    }
}

bool Log::switch_to_file_of(uint32_t pid) {
    if (!destination_.is_per_process()) pid = 0;
    if (!destination_.pattern || (output_ && pid == output_pid_)) return true;
    const auto [path, is_new] =
        paths_.try_emplace(pid, destination_.pattern->path(pid, paths_.size() + 1));
    // To open it again would lose the place that it shares with the program's own output.
    const int stream = path->second == "/dev/stdout"   ? STDOUT_FILENO
                       : path->second == "/dev/stderr" ? STDERR_FILENO
                                                       : -1;
    const int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY | (is_new ? O_TRUNC : 0);
    const base::Descriptor file = stream >= 0
                                      ? private_copy(stream)
                                      : base::Descriptor(open(path->second.c_str(), flags, 0666));
    if (!file) return false;
    output_ = private_copy(file.get());
    output_pid_ = pid;
    return static_cast<bool>(output_);
}

void Log::write(uint32_t pid, std::string_view text) {
    const std::lock_guard lock(mutex_);
    const std::string stamped = has_time_stamps_ ? with_time_stamps(text) : "";
    if (has_time_stamps_) text = stamped;
    if (!has_failed_) {
        if (switch_to_file_of(pid) && (!output_ || base::write_all(output_.get(), text))) return;
        if (destination_.is_standard_error()) return;
        has_failed_ = true;
        print_error(fmt::format("{}: cannot write: {}. The rest follows here.", destination_.option,
                                base::describe_errno(errno)));
    }
    print_note(text);
}

std::string Log::with_time_stamps(std::string_view text) const {
    const auto elapsed = std::chrono::steady_clock::now() - start_;
    const int64_t ms = std::chrono::duration_cast<std::chrono::milliseconds>(elapsed).count();
    const std::string stamp =
        fmt::format("{:02}:{:02}:{:02}:{:02}.{:03} ", ms / 86'400'000, ms / 3'600'000 % 24,
                    ms / 60'000 % 60, ms / 1000 % 60, ms % 1000);
    std::string result;
    bool is_in_suppression = false;  // It is there to be pasted into a file.
    while (!text.empty()) {
        const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size()) + 1);
        text.remove_prefix(line.size());
        is_in_suppression |= line == "{\n";
        const size_t place = line.starts_with("==") || line.starts_with("**") ? 2 : 0;
        result.append(line.substr(0, place))
            .append(is_in_suppression ? "" : stamp)
            .append(line.substr(place));
        is_in_suppression &= line != "}\n";
    }
    return result;
}

}  // namespace sonde::cli
