#include "server/routes.h"

#include <sys/random.h>

#include <cerrno>

#include "base/error.h"
#include "base/text.h"
#include "render/text.h"
#include "server/listening.h"
#include "server/parameters.h"

namespace sonde::server {
namespace {

enum Status : uint16_t {
    ok = 200,
    see_other = 303,
    bad_request = 400,
    forbidden = 403,
    not_found = 404,
    wrong_method = 405,
    conflict = 409,
    server_error = 500,
};

std::string make_secret() {
    std::string bytes(16, '\0');
    if (getrandom(bytes.data(), bytes.size(), 0) != std::ssize(bytes)) {
        base::fail("cannot get random bytes for the address: {}", base::describe_errno(errno));
    }
    return base::to_hex(bytes);
}

// Its time does not tell how much of a guess is right.
bool is_secret(std::string_view guess, std::string_view secret) {
    if (guess.size() != secret.size()) return false;
    volatile unsigned differences = 0;
    for (size_t i = 0; i < secret.size(); ++i) {
        differences = differences | static_cast<unsigned char>(guess[i] ^ secret[i]);
    }
    return differences == 0;
}

// A web page could have its own name lead to 127.0.0.1. Any port will do, as a tunnel has its own.
bool is_loopback_host(std::string_view host) {
    const size_t colon = host.rfind(':');
    if (colon != host.npos && host.find_first_not_of("0123456789", colon + 1) == host.npos) {
        host = host.substr(0, colon);
    }
    return host == "127.0.0.1" || host == "localhost" || host == "[::1]";
}

HttpResponse plain(Status status, std::string_view text) {
    return {status, "text/plain; charset=utf-8",
            std::make_shared<const std::string>(render::printable(text) + '\n')};
}

HttpResponse lead_to(const std::string& path) {
    HttpResponse response = plain(see_other, "The page is elsewhere.");
    response.headers.emplace("Location", path);
    return response;
}

}  // namespace

Routes::Routes(Follower& follower, Page page, uint16_t port)
    : follower_(follower),
      page_(std::make_shared<const std::string>(std::move(page.html))),
      policy_(page.policy + "; frame-ancestors 'none'"),
      port_(port),
      token_(make_secret()),
      ticket_(make_secret()) {}

std::string Routes::address() const {
    return fmt::format("http://127.0.0.1:{}/{}/", port_, token_);
}

std::string Routes::ticket_address() const {
    return fmt::format("http://127.0.0.1:{}/{}", port_, ticket_);
}

HttpResponse Routes::respond(const HttpRequest& request) noexcept {
    HttpResponse response;
    try {
        response = route(request);
    } catch (const base::Error& error) {
        response = plain(bad_request, error.what());
    } catch (const std::bad_alloc&) {
        response = plain(server_error, "sonde view ran out of memory");
    } catch (const std::exception& error) {
        response = plain(server_error, error.what());
    }
    response.headers.insert({{"Content-Security-Policy", policy_},
                             {"Referrer-Policy", "no-referrer"},
                             {"X-Content-Type-Options", "nosniff"},
                             {"Cross-Origin-Resource-Policy", "same-origin"},
                             {"Cache-Control", "no-store"}});
    return response;
}

HttpResponse Routes::route(const HttpRequest& request) {
    if (!is_loopback_host(request.host)) {
        return plain(forbidden, "sonde view answers only at 127.0.0.1 or localhost.");
    }
    std::string_view path = request.path;
    if (path.starts_with('/')) path.remove_prefix(1);
    if (is_secret(path, ticket_) && request.method == "GET" && is_from_own_user(request, port_) &&
        !is_ticket_used_.exchange(true)) {
        return lead_to('/' + token_ + '/');
    }
    if (!is_secret(path.substr(0, path.find('/')), token_)) {
        return plain(forbidden, "Open the whole address that sonde view printed.");
    }
    path.remove_prefix(token_.size());

    constexpr std::string_view api = "/api/";
    const std::string_view topic = path.starts_with(api) ? path.substr(api.size()) : "";
    if (path.size() > 1 && topic != "refresh" && !Session::knows(topic)) {
        return plain(not_found, "sonde view has no such route.");
    }
    const std::string method = topic == "refresh" ? "POST" : "GET";
    if (request.method != method) {
        HttpResponse response = plain(wrong_method, "This route takes " + method + '.');
        response.headers.emplace("Allow", method);
        return response;
    }
    // The page's requests are relative to its address.
    if (path.empty()) return lead_to('/' + token_ + '/');
    if (topic.empty()) return {ok, "text/html; charset=utf-8", page_};
    return answer(topic, request);
}

HttpResponse Routes::answer(std::string_view topic, const HttpRequest& request) {
    const auto [question, version] = parse_parameters(request.parameters);
    const std::lock_guard lock(mutex_);
    if (topic == "refresh") {
        follower_.refresh();
        topic = "about";
    } else if (version && *version != follower_.version()) {
        return plain(conflict,
                     fmt::format("The recording has been read again: it is at version {}.",
                                 follower_.version()));
    }
    return {ok, "application/octet-stream",
            std::make_shared<const std::string>(follower_.answer(topic, question))};
}

}  // namespace sonde::server
