// What the server answers to each request, and whom it answers. docs/viewer-server.md has the
// routes.
#pragma once

#include <atomic>
#include <mutex>
#include <string>

#include "server/follower.h"
#include "server/http/listener.h"
#include "server/page.h"

namespace sonde::server {

// It is for any number of threads.
class Routes {
public:
    Routes(Follower& follower, Page page, uint16_t port);

    // The page's, with the token.
    std::string address() const;
    // Leads to that, once, and only for a browser of the same user. So it is fit for a command
    // line, which every user can read.
    std::string ticket_address() const;

    HttpResponse respond(const HttpRequest& request) noexcept;

private:
    HttpResponse route(const HttpRequest& request);
    HttpResponse answer(std::string_view topic, const HttpRequest& request);

    std::mutex mutex_;  // For the follower.
    Follower& follower_;
    std::shared_ptr<const std::string> page_;
    std::string policy_;
    uint16_t port_;
    std::string token_;
    std::string ticket_;
    std::atomic<bool> is_ticket_used_ = false;
};

}  // namespace sonde::server
