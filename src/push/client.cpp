#include "push/client.h"

#include <arpa/inet.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>

#include "base/base64.h"
#include "base/error.h"
#include "base/own_files.h"
#include "render/text.h"

namespace sonde::push {
namespace {

constexpr std::string_view procedure = "/push.v1.PusherService/Push";

std::unique_ptr<Transport> load_transport() {
    void* make =
        base::load_own_function("libsonde-curl.so", "sonde_make_transport", "install libcurl.");
    std::unique_ptr<Transport> transport(reinterpret_cast<decltype(&sonde_make_transport)>(make)());
    if (!transport) base::fail("libcurl cannot start");
    return transport;
}

// Without either of the paths that other clients are given. A URL that may hold a secret is not
// repeated.
std::string root_of(std::string url) {
    if (url.find_first_of("@?#") != url.npos) {
        base::fail(
            "the server's URL can have no user, password or query: everybody can read a command "
            "line. Use --auth-user, and {} or --token-file.",
            token_variable);
    }
    const size_t scheme = url.starts_with("https://") ? 8 : url.starts_with("http://") ? 7 : 0;
    if (scheme == 0) base::fail("the server's URL, {}, must start with https:// or http://", url);
    for (const std::string_view end : {{"/"}, procedure, {"/ingest"}}) {
        while (url.size() > scheme + end.size() && url.ends_with(end)) {
            url.resize(url.size() - end.size());
        }
    }
    return url;
}

void check_tenant(const std::string& tenant) {
    constexpr size_t longest = 150;
    constexpr std::string_view signs = "!-_.*'()";
    const auto is_allowed = [&](unsigned char c) {
        return std::isalnum(c) != 0 || signs.find(static_cast<char>(c)) != signs.npos;
    };
    if (tenant.size() > longest || tenant == "." || tenant == ".." ||
        !std::ranges::all_of(tenant, is_allowed)) {
        base::fail("--tenant {}: expected at most {} letters, digits and any of {}", tenant,
                   longest, signs);
    }
}

bool is_loopback(const std::string& host) {
    in_addr address{};
    return host == "localhost" || host == "[::1]" ||
           (inet_pton(AF_INET, host.c_str(), &address) == 1 &&
            ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET);
}

// What the server says, as one short line. A proxy may echo the request's headers.
std::string quote(std::string text, std::initializer_list<std::string_view> secrets) {
    for (const std::string_view secret : secrets) {
        constexpr std::string_view mask = "[token]";
        for (size_t at = 0; !secret.empty() && (at = text.find(secret, at)) != text.npos;) {
            text.replace(at, secret.size(), mask);
            at += mask.size();
        }
    }
    std::ranges::replace_if(
        text, [](unsigned char c) { return std::isspace(c) != 0; }, ' ');
    text.erase(text.find_last_not_of(' ') + 1);
    constexpr size_t longest = 400;
    return text.empty() ? "" : ": " + render::elide(render::printable(text), longest);
}

// Pyroscope's own clients try again after 408, 409 (Connect's "aborted"), 429 and 5xx.
Answer judge(const Reply& reply, const std::string& words) {
    const int status = reply.status;
    const auto answer = [&](Answer::Kind kind, std::string_view remedy = "") {
        return Answer{kind, status == 500, fmt::format("HTTP {}{}{}", status, words, remedy),
                      reply.retry_after};
    };
    if (status / 100 == 2 && !reply.content_type.starts_with("text/html")) return {};
    if (status / 100 == 2) {
        return {.kind = Answer::shut_out,
                .cause = "the answer is a web page. Give Pyroscope's URL, not Grafana's"};
    }
    if (status == 400 || status == 413 || status == 422) return answer(Answer::refused);
    if (status == 408 || status == 409 || status == 429 || status >= 500) {
        return answer(Answer::busy);
    }
    if (status != 401 && status != 403) return answer(Answer::shut_out, ". Check the URL");
    return answer(
        Answer::shut_out,
        fmt::format(". Check --tenant, --auth-user, and {} or --token-file", token_variable));
}

}  // namespace

Client::Client(Server server)
    : server_(std::move(server)), token_(server_.token_file), transport_(load_transport()) {
    server_.url = root_of(server_.url);
    if (transport_->host_of(server_.url).empty()) {
        base::fail("the server's URL, {}, is malformed", server_.url);
    }
    check_tenant(server_.tenant);
    if (server_.user.find(':') != std::string::npos) {
        base::fail("--auth-user takes only a name. Put the password in {} or --token-file.",
                   token_variable);
    }
    if (!server_.user.empty() && token_.current().empty()) {
        base::fail("--auth-user needs a password, in {} or --token-file", token_variable);
    }
    if (!server_.ca_file.empty() && access(server_.ca_file.c_str(), R_OK) != 0) {
        base::fail("cannot read --ca-file {}: {}", server_.ca_file, base::describe_errno(errno));
    }
}

bool Client::exposes_token() {
    return !token_.current().empty() && server_.url.starts_with("http://") &&
           !is_loopback(transport_->host_of(server_.url));
}

Answer Client::send(std::string_view request, const std::function<bool()>& is_cancelled) {
    // The empty header keeps libcurl from asking leave before it sends a large body.
    Post post{.url = server_.url + std::string(procedure),
              .headers = {"Content-Type: application/proto", "Connect-Protocol-Version: 1",
                          "User-Agent: sonde/" + server_.version, "Expect:"},
              .body = request,
              .ca_file = server_.ca_file,
              .avoids_proxy = is_loopback(transport_->host_of(server_.url)),
              .is_cancelled = is_cancelled};
    if (!server_.tenant.empty()) post.headers.push_back("X-Scope-OrgID: " + server_.tenant);
    const std::string& token = token_.current();
    const std::string basic =
        server_.user.empty() ? "" : base::to_base64(server_.user + ':' + token);
    if (!token.empty()) {
        post.headers.push_back("Authorization: " +
                               (basic.empty() ? "Bearer " + token : "Basic " + basic));
    }
    const Reply reply = transport_->post(post);
    if (reply.is_untrusted) {
        return {.kind = Answer::shut_out,
                .cause = reply.error + ". Name the server's authority with --ca-file"};
    }
    if (reply.status == 0) return {.kind = Answer::busy, .cause = reply.error};
    return judge(reply, quote(reply.body, {basic, token}));
}

}  // namespace sonde::push
