#include "cli/view.h"

#include <fcntl.h>
#include <malloc.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "base/error.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/diff_runs.h"
#include "render/file_list.h"
#include "render/text.h"
#include "server/listening.h"
#include "server/routes.h"

namespace sonde::cli {
namespace {

server::Summed summed(std::vector<std::string> files, Input input) {
    return {std::move(files), std::move(input.profile), std::move(input.filter.suppressions)};
}

std::optional<server::Summed> read_baseline(const InputOptions& input,
                                            const ViewerOptions& viewer) {
    if (viewer.baseline.empty()) return std::nullopt;
    if (std::ranges::count(viewer.baseline, "-") + std::ranges::count(input.files, "-") > 1) {
        base::fail("standard input can be read only once");
    }
    const size_t before = group_into_runs(viewer.baseline).size();
    const size_t after = group_into_runs(input_files(input)).size();
    if (before != after) {
        base::fail(
            "each side's runs are summed, so --baseline needs {}, not {}. `sonde diff` compares "
            "any numbers of runs.",
            render::format_plural(static_cast<int64_t>(after), "run"), before);
    }
    return summed(viewer.baseline, read_unshaped(viewer.baseline, input, Names::demangled));
}

std::vector<std::string> reading_words(const InputOptions& input) {
    std::vector<std::string> words;
    const auto add = [&](const char* option, const std::vector<std::string>& values) {
        for (const std::string& value : values) {
            if (!value.empty()) words.push_back(fmt::format("{}={}", option, value));
        }
    };
    add("--alloc-fn", input.allocators.allocators);
    add("--ignore-fn", input.allocators.ignored);
    add("--suppressions", input.suppression_files);
    add("--debug-dir", input.debug_directories);
    add("--sysroot", {input.sysroot});
    add("--exe", {input.executable});
    return words;
}

server::Opened open_shown(const InputOptions& input, const ViewerOptions& viewer,
                          std::optional<server::Summed> baseline) {
    formats::SourceFolders folders(viewer.source_map, viewer.source_directories);
    const std::vector<std::string> files = input_files(input);
    Input read = read_unshaped(files, input, Names::demangled);
    formats::ListingPlaces places{read.binaries, std::move(folders), /*is_confined=*/true};
    return {summed(files, std::move(read)),
            std::move(baseline),
            {input.metric, input.filter},
            std::move(places),
            reading_words(input)};
}

uint16_t parse_port(const std::string& text) {
    uint16_t port = 0;
    const char* end = text.data() + text.size();
    const auto [rest, error] = std::from_chars(text.data(), end, port);
    if (text.empty() || (error == std::errc() && rest == end)) return port;
    base::fail("--port takes a number from 1 to 65535, or 0 for a free port, not '{}'", text);
}

bool has_display() {
    return std::ranges::any_of(std::array{"DISPLAY", "WAYLAND_DISPLAY"}, [](const char* name) {
        const char* value = std::getenv(name);
        return value != nullptr && *value != '\0';
    });
}

// The browser gets a session of its own, so that Ctrl-C here leaves it running.
void open_browser(std::string address) {
    std::string program = "xdg-open";
    const std::array<char*, 3> words = {program.data(), address.data(), nullptr};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
    }
    std::error_code unlisted;
    for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", unlisted)) {
        const int descriptor = std::stoi(entry.path().filename());
        if (descriptor > STDERR_FILENO) posix_spawn_file_actions_addclose(&actions, descriptor);
    }
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);
    pid_t pid = 0;
    const int error = posix_spawnp(&pid, words[0], &actions, &attributes, words.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    int status = 0;
    if (error == 0 && (waitpid(pid, &status, 0) < 0 || status == 0)) return;
    print_note(fmt::format("No browser was opened, since xdg-open {}. Open the address yourself.\n",
                           error != 0 ? "cannot be run" : "failed"));
}

// Nothing is left to save or remove, and an answer that is under way is not worth waiting for.
void end_on_interrupt() {
    for (const int number : {SIGINT, SIGTERM}) std::signal(number, [](int) { _exit(0); });
}

}  // namespace

server::Opened open_for_viewer(const InputOptions& input, const ViewerOptions& viewer) {
    return open_shown(input, viewer, read_baseline(input, viewer));
}

int view(const ViewCommandOptions& options) {
    // Threads answer in turn, and each would keep what it frees in an arena of its own.
    mallopt(M_ARENA_MAX, 1);
    InputOptions input = options.input;
    input.files = input_files(input);
    // A taken port is found before a long read.
    const server::Listening listening = server::listen_on_loopback(parse_port(options.port));
    const std::optional<server::Summed> baseline = read_baseline(input, options.viewer);
    server::Follower follower(input.files,
                              [&] { return open_shown(input, options.viewer, baseline); });
    server::Routes routes(follower, server::served_page(base::file_name(input.files.front())),
                          listening.port);

    end_on_interrupt();
    print(routes.address() + '\n');
    print_note(fmt::format("Showing {} at that address until Ctrl-C.\n",
                           render::printable(render::describe_files(input.files))));
    if (!options.no_open && has_display())
        std::thread(open_browser, routes.ticket_address()).detach();
    listening.listener->serve([&](const auto& request) { return routes.respond(request); });
    base::fail("the server can accept no more connections: {}", base::describe_errno(errno));
}

}  // namespace sonde::cli
