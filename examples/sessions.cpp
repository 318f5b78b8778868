// Plays a server that logs users in and out, and loses memory in two ways:
//   a leak   log_in forgets the session when the password is wrong;
//   growth   render_page keeps every page that it has made.
// It serves made-up requests for a second, or for as many seconds as its argument says.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>

struct Session {
    std::string user;
    char key[256] = {};
};

std::map<int, std::string> page_cache;

Session* log_in(const std::string& user, bool right_password) {
    auto* session = new Session;
    session->user = user;
    if (!right_password) return nullptr;
    return session;
}

const std::string& render_page(int request, const Session& session) {
    std::string& page = page_cache[request];
    if (page.empty()) page = std::string(4000, ' ') + session.user;
    return page;
}

size_t serve(int request) {
    const std::string user = "customer-" + std::to_string(request) + "@example.com";
    const Session* session = log_in(user, request % 10 != 0);
    if (session == nullptr) return 0;
    const size_t sent = render_page(request, *session).size();
    delete session;
    return sent;
}

int main(int argc, char** argv) {
    const int seconds = argc > 1 ? std::atoi(argv[1]) : 1;
    size_t sent = 0;
    for (int request = 0; request < 1000 * seconds; ++request) {
        sent += serve(request);
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    std::printf("sent %zu bytes\n", sent);
}
