#include "cli/valgrind/voice.h"

#include <fmt/core.h>

#include <cstring>

#include "cli/check/children.h"
#include "render/check/finding_page.h"
#include "render/text.h"
#include "version.h"

namespace sonde::cli {

Voice::Voice(const Invocation& invocation)
    : invocation_(invocation), log_(invocation.choices.log, invocation.choices.has_time_stamps) {}

capture::Options Voice::run_options() {
    capture::Options options{.command = invocation_.command,
                             .output = "/dev/null",
                             .keeps_source = false,
                             .version = SONDE_VERSION};
    options.waits_only_for_translated = true;
    choose_children(options, invocation_.choices.children);
    options.on_launch = [this](pid_t pid) { begin(pid); };
    options.say = [this](std::string_view text, bool is_vital) {
        is_vital ? insist(first_pid_, text) : say(first_pid_, text);
    };
    return options;
}

void Voice::begin(uint32_t pid) {
    first_pid_ = pid;
    log_.start(pid);
    if (invocation_.choices.tool != Tool::memcheck) greet(pid, invocation_.command);
    for (const std::string& sentence : invocation_.choices.unhonoured) {
        insist(pid, "Warning: " + sentence);
    }
}

void Voice::say(uint32_t pid, std::string_view text) {
    if (!invocation_.choices.text.is_quiet) insist(pid, text);
}

void Voice::insist(uint32_t pid, std::string_view text) {
    std::string lines;
    for (size_t start = 0; start <= text.size();) {
        const size_t end = std::min(text.find('\n', start), text.size());
        lines +=
            fmt::format("=={}== {}\n", pid, render::printable(text.substr(start, end - start)));
        start = end + 1;
    }
    log_.write(pid, lines);
}

void Voice::greet(uint32_t pid, const std::vector<std::string>& command) {
    constexpr std::array titles = {"Memcheck, a memory error detector", "Massif, a heap profiler",
                                   "Callgrind, a call-graph generating cache profiler",
                                   "Cachegrind, a cache and branch-prediction profiler",
                                   "Nulgrind, the minimal Valgrind tool"};
    std::vector<std::string> lines =
        render::banner_lines(invocation_.choices.text, {.command = command});
    lines.front() = titles[static_cast<size_t>(invocation_.choices.tool)];
    for (const std::string& line : lines) say(pid, render::printable(line));
    say(pid, "");
}

void Voice::warn(std::span<const profile::Warning> warnings) {
    for (const profile::Warning& warning : warnings) {
        insist(first_pid_,
               "Warning: " + warning.text + (warning.remedy.empty() ? "" : '\n' + warning.remedy));
    }
}

void Voice::mention_signal(uint32_t pid, int signal) {
    const char* name = sigabbrev_np(signal);
    insist(pid, fmt::format("\nProcess terminating with default action of signal {}{}", signal,
                            name ? fmt::format(" (SIG{})", name) : ""));
}

void Voice::mention_escape() {
    if (invocation_.choices.children.follows_exec) return;
    insist(first_pid_,
           "Warning: the command executed another program, which ran by itself.\n"
           "To follow it, give --trace-children=yes.");
}

}  // namespace sonde::cli
