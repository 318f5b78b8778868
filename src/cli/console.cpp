#include "cli/console.h"

#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <tuple>

#include "base/descriptor.h"
#include "base/error.h"
#include "render/text.h"

namespace sonde::cli {
namespace {

constexpr size_t narrowest = 60;

std::string_view own_name = "sonde";

std::string_view variable(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

// All zero where the descriptor is no terminal or does not know its size.
winsize window_of(int descriptor) {
    winsize window{};
    return ioctl(descriptor, TIOCGWINSZ, &window) == 0 ? window : winsize{};
}

// Returns false if there is no pager to run.
bool show_in_pager(std::string_view text) {
    const char* pager = std::getenv("PAGER");
    if (!pager) pager = "less";
    if (*pager == '\0' || variable("TERM") == "dumb") return false;
    setenv("LESS", "FRX", /*overwrite=*/0);  // Show colours, and leave the text on the screen.
    FILE* pipe = popen(pager, "w");
    if (!pipe) return false;
    // The user may quit before the end, and Ctrl-C is the pager's to handle.
    const auto on_pipe = std::signal(SIGPIPE, SIG_IGN);
    const auto on_interrupt = std::signal(SIGINT, SIG_IGN);
    std::ignore = base::write_all(fileno(pipe), text);
    const int status = pclose(pipe);
    std::signal(SIGPIPE, on_pipe);
    std::signal(SIGINT, on_interrupt);
    return !WIFEXITED(status) || (WEXITSTATUS(status) != base::status_not_found &&
                                  WEXITSTATUS(status) != base::status_cannot_run);
}

}  // namespace

render::Terminal terminal_of(int descriptor) {
    render::Terminal terminal;
    if (!isatty(descriptor)) return terminal;
    terminal.colour = variable("NO_COLOR").empty() && variable("TERM") != "dumb";
    if (const size_t width = window_of(descriptor).ws_col; width > 0) {
        terminal.width = std::max(width, narrowest);
    }
    return terminal;
}

void print(std::string_view text) {
    if (!base::write_all(STDOUT_FILENO, text)) {
        base::fail("cannot write to standard output: {}", base::describe_errno(errno));
    }
}

void print_paged(std::string_view text) {
    const int rows = window_of(STDOUT_FILENO).ws_row;
    if (rows == 0 || std::ranges::count(text, '\n') < rows || !show_in_pager(text)) print(text);
}

void print_note(std::string_view text) { std::ignore = base::write_all(STDERR_FILENO, text); }

void name_errors_after(std::string_view program) { own_name = program; }

void print_error(std::string_view message) {
    std::string text;
    for (size_t start = 0; start <= message.size();) {
        const size_t end = std::min(message.find('\n', start), message.size());
        text += start == 0 ? std::string(own_name) + ": " : std::string(own_name.size() + 2, ' ');
        text += render::printable(message.substr(start, end - start)) + '\n';
        start = end + 1;
    }
    print_note(text);
}

ProgressLine::~ProgressLine() {
    if (is_shown_) print_note("\r\x1b[K");
}

void ProgressLine::show(std::string_view text) {
    const auto now = std::chrono::steady_clock::now();
    if (now < due_) return;
    due_ = now + period;
    if (!isatty(STDERR_FILENO) || variable("TERM") == "dumb") return;
    const size_t width = terminal_of(STDERR_FILENO).width - 1;
    print_note("\r" + render::elide(render::printable(text), width) + "\x1b[K");
    is_shown_ = true;
}

}  // namespace sonde::cli
