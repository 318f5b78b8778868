#include "server/listening.h"

#include <arpa/inet.h>
#include <unistd.h>

#include <cerrno>
#include <sstream>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/own_files.h"

namespace sonde::server {
namespace {

std::unique_ptr<Listener> load_listener() {
    void* make = base::load_own_function(
        "libsonde-http.so", "sonde_make_listener",
        "install cpp-httplib. `sonde export -o report.html` needs neither.");
    return std::unique_ptr<Listener>(reinterpret_cast<decltype(&sonde_make_listener)>(make)());
}

}  // namespace

Listening listen_on_loopback(uint16_t port) {
    std::unique_ptr<Listener> listener = load_listener();
    const int bound = listener->bind(port);
    if (bound > 0) return {std::move(listener), static_cast<uint16_t>(bound)};
    const int cause = errno;
    if (port == 0) base::fail("cannot listen on 127.0.0.1: {}", base::describe_errno(cause));
    base::fail("cannot listen on port {}: {}. Give another --port, or none for a free one.", port,
               cause == EADDRINUSE ? "it is in use" : base::describe_errno(cause));
}

bool is_from_own_user(const HttpRequest& request, uint16_t port) {
    if (request.peer_address != "127.0.0.1") return false;
    // A row has its number, both ends, the state, three fields of counters, and the owner.
    const std::string ends = fmt::format(" {0:08X}:{1:04X} {0:08X}:{2:04X} 01 ",
                                         htonl(INADDR_LOOPBACK), request.peer_port, port);
    const std::string table = base::read_file("/proc/net/tcp").value_or("");
    const size_t found = table.find(ends);
    if (found == std::string::npos) return false;
    const size_t start = found + ends.size();
    std::istringstream row(table.substr(start, table.find('\n', start) - start));
    std::string counters;
    uid_t owner = 0;
    return row >> counters >> counters >> counters >> owner && owner == geteuid();
}

}  // namespace sonde::server
