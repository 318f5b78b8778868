#include "cli/view.h"

#include <malloc.h>
#include <unistd.h>

#include <charconv>
#include <csignal>
#include <thread>

#include "base/error.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/web_browser.h"
#include "render/file_list.h"
#include "render/text.h"
#include "server/listening.h"
#include "server/routes.h"

namespace sonde::cli {
namespace {

uint16_t parse_port(const std::string& text) {
    uint16_t port = 0;
    const char* end = text.data() + text.size();
    const auto [rest, error] = std::from_chars(text.data(), end, port);
    if (text.empty() || (error == std::errc() && rest == end)) return port;
    base::fail("--port takes a number from 1 to 65535, or 0 for a free port, not '{}'", text);
}

// Nothing is left to save or remove, and an answer that is under way is not worth waiting for.
void end_on_interrupt() {
    for (const int number : {SIGINT, SIGTERM}) std::signal(number, [](int) { _exit(0); });
}

}  // namespace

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
