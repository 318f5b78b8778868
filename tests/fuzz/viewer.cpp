// Requests reach the routes as the HTTP library hands them over. No socket is opened.
#include "fuzz/viewer.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "fuzz/support.h"
#include "fuzz/targets.h"
#include "server/offline.h"
#include "server/routes.h"

namespace sonde::fuzz {
namespace {

std::string take_until(std::string_view& text, char end) {
    std::string taken(text.substr(0, text.find(end)));
    text.remove_prefix(std::min(taken.size() + 1, text.size()));
    return taken;
}

// It is compared with itself.
server::Opened open_beside_itself(const std::string& path, const cli::InputOptions& options) {
    cli::Input input = cli::read_unshaped({path}, options, cli::Names::demangled);
    const server::Summed summed{
        {path}, std::move(input.profile), std::move(input.filter.suppressions)};
    return {summed, summed, {.filter = options.filter}, {.is_confined = true}};
}

// The first line of the input names one. Any other line leads to the next by name.
const server::Opened& open_seed(const std::string& name) {
    static auto seeds = [] {
        std::map<std::string, std::optional<server::Opened>> all;
        for (const auto& entry : std::filesystem::directory_iterator("seeds/profiles")) {
            all[entry.path().filename()];
        }
        return all;
    }();
    const auto next = seeds.lower_bound(name);
    auto& [found, opened] = next == seeds.end() ? *seeds.begin() : *next;
    if (!opened) opened = open_beside_itself("seeds/profiles/" + found, {});
    return *opened;
}

// From "tree?metric=cpu&focus=main".
server::HttpRequest parse_request(std::string_view line, const std::string& root) {
    const std::string topic = take_until(line, '?');
    server::HttpRequest request{.method = topic == "refresh" ? "POST" : "GET",
                                .path = root + "api/" + topic,
                                .host = "localhost:1"};
    while (!line.empty()) {
        const std::string pair = take_until(line, '&');
        std::string_view value = pair;
        std::string name = take_until(value, '=');
        request.parameters.emplace(std::move(name), value);
    }
    return request;
}

}  // namespace

void show_in_viewer(const std::string& path, const cli::InputOptions& options, Choices& choices) {
    constexpr std::array topics = {"about",   "activity",  "functions",  "overview",
                                   "errors",  "tree",      "order",      "graph",
                                   "listing", "assembly",  "heap-chart", "heap-at",
                                   "sizes",   "lifetimes", "leaks",      "comparison"};
    server::Session session(open_beside_itself(path, options));
    const server::Question question{session.opened().start, choices.below(4), choices.below(4)};
    for (const char* topic : choices.some_of(topics)) {
        attempt([&] { session.answer(topic, question); });
    }
    if (choices.now_and_then(8)) server::offline_page(session, /*has_source=*/true);
}

void ask_viewer(std::string_view text) {
    constexpr int most_requests = 4;
    server::Follower follower({}, [&] { return open_seed(take_until(text, '\n')); });
    server::Routes routes(follower, {.html = "page"}, 1);
    const std::string address = routes.address();
    const std::string root = address.substr(address.find('/', sizeof "http://"));
    for (int count = 0; count < most_requests && !text.empty(); ++count) {
        const auto response = routes.respond(parse_request(take_until(text, '\n'), root));
        require(response.status < 500, response.body->c_str());
    }
}

}  // namespace sonde::fuzz
