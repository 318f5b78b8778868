#include "cli/graphviz.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "base/descriptor.h"
#include "base/error.h"
#include "render/heading.h"
#include "render/text.h"

namespace sonde::cli {
namespace {

constexpr std::string_view without_graphviz =
    "--format dot writes the graph without laying it out.";

// By the child's descriptors: its input, output and errors.
using GraphvizStreams = std::array<base::Descriptor, 3>;

struct GraphvizRun {
    pid_t pid = 0;
    GraphvizStreams streams;
    std::array<std::string, 3> received;
};

GraphvizRun start_graphviz(std::string_view type) {
    GraphvizRun run;
    GraphvizStreams child_ends;
    for (size_t i = 0; i < child_ends.size(); ++i) {
        std::array<int, 2> ends{};
        if (pipe2(ends.data(), O_CLOEXEC) != 0) {
            base::fail("cannot make a pipe to Graphviz: {}", base::describe_errno(errno));
        }
        const bool is_input = i == STDIN_FILENO;
        child_ends[i] = base::Descriptor(ends[is_input ? 0 : 1]);
        run.streams[i] = base::Descriptor(ends[is_input ? 1 : 0]);
        fcntl(run.streams[i].get(), F_SETFL, O_NONBLOCK);
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (size_t i = 0; i < child_ends.size(); ++i) {
        posix_spawn_file_actions_adddup2(&actions, child_ends[i].get(), static_cast<int>(i));
    }
    std::string program = "dot";
    std::string option = fmt::format("-T{}", type);
    const std::array<char*, 3> words = {program.data(), option.data(), nullptr};
    std::signal(SIGCHLD, SIG_DFL);  // If it came ignored, the child's status would be lost.
    const int error = posix_spawnp(&run.pid, words[0], &actions, nullptr, words.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error == ENOENT) {
        base::fail(
            "a picture of the call graph needs Graphviz, and its program `dot` is not on the PATH. "
            "Install the package graphviz. {}",
            without_graphviz);
    }
    if (error != 0) {
        base::fail("cannot run Graphviz's `dot`: {}. {}", base::describe_errno(error),
                   without_graphviz);
    }
    return run;
}

// Serves all three pipes at once, since the child can block on any of them.
void exchange_with_graphviz(GraphvizRun& run, std::string_view input) {
    const auto earlier = std::signal(SIGPIPE, SIG_IGN);  // It may end before it has read all.
    GraphvizStreams& streams = run.streams;
    std::array<char, 1 << 16> buffer{};
    while (streams[0] || streams[1] || streams[2]) {
        std::array<pollfd, 3> waits = {{{streams[0].get(), POLLOUT, 0},
                                        {streams[1].get(), POLLIN, 0},
                                        {streams[2].get(), POLLIN, 0}}};
        if (poll(waits.data(), waits.size(), -1) < 0 && errno != EINTR) break;
        for (size_t i = 0; i < waits.size(); ++i) {
            if (waits[i].revents == 0) continue;
            const bool is_input = i == STDIN_FILENO;
            const ssize_t count = is_input ? write(waits[i].fd, input.data(), input.size())
                                           : read(waits[i].fd, buffer.data(), buffer.size());
            if (count > 0 && is_input) input.remove_prefix(count);
            if (count > 0 && !is_input) run.received[i].append(buffer.data(), count);
            if (count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN)) streams[i].close();
        }
    }
    for (base::Descriptor& stream : streams) stream.close();
    std::signal(SIGPIPE, earlier);
}

}  // namespace

std::string lay_out_graph(const std::string& dot, std::string_view type) {
    GraphvizRun run = start_graphviz(type);
    exchange_with_graphviz(run, dot);
    int status = 0;
    while (waitpid(run.pid, &status, 0) < 0 && errno == EINTR) continue;
    if (status == 0 && !run.received[STDOUT_FILENO].empty()) {
        return std::move(run.received[STDOUT_FILENO]);
    }

    constexpr size_t longest_quote = 300;
    const std::string& errors = run.received[STDERR_FILENO];
    const std::string said = errors.substr(0, std::min(errors.find('\n'), longest_quote));
    const std::string ending =
        WIFSIGNALED(status) ? "was ended by " + render::describe_signal(WTERMSIG(status))
        : status != 0       ? fmt::format("failed with status {}", WEXITSTATUS(status))
                            : "wrote nothing";
    base::fail("Graphviz's `dot -T{}` {}{}. A lower --limit makes the graph smaller, and {}", type,
               ending, said.empty() ? "" : " (" + render::printable(said) + ')', without_graphviz);
}

}  // namespace sonde::cli
