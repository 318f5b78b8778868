#include "capture/checking/open_descriptors.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "base/descriptor.h"
#include "capture/process/proc.h"

namespace sonde::capture {
namespace {

union SocketAddress {
    sockaddr_storage storage;
    sockaddr any;
    sockaddr_in v4;
    sockaddr_in6 v6;
    sockaddr_un local;
};

std::string describe_endpoint(const SocketAddress& address) {
    const bool is_v4 = address.any.sa_family == AF_INET;
    const uint16_t port = ntohs(is_v4 ? address.v4.sin_port : address.v6.sin6_port);
    std::array<char, INET6_ADDRSTRLEN> host{};
    const void* bytes =
        is_v4 ? static_cast<const void*>(&address.v4.sin_addr) : &address.v6.sin6_addr;
    if (port == 0 || inet_ntop(address.any.sa_family, bytes, host.data(), host.size()) == nullptr) {
        return "unbound";
    }
    return is_v4 ? fmt::format("{}:{}", host.data(), port)
                 : fmt::format("[{}]:{}", host.data(), port);
}

// It asks through a copy, which changes nothing in the socket.
void describe_socket(const base::Descriptor& process, profile::LeftDescriptor& descriptor) {
    const base::Descriptor copy(
        static_cast<int>(syscall(SYS_pidfd_getfd, process.get(), descriptor.number, 0)));
    SocketAddress own{};
    SocketAddress peer{};
    socklen_t size = sizeof own - 1;
    if (!copy || getsockname(copy.get(), &own.any, &size) != 0) return;
    size = sizeof peer;
    getpeername(copy.get(), &peer.any, &size);
    const int family = own.any.sa_family;
    if (family == AF_UNIX) {
        const char* path = own.local.sun_path;
        descriptor.socket = "AF_UNIX";
        descriptor.name = path[0] != 0 ? path : path[1] != 0 ? fmt::format("@{}", path + 1) : "";
    } else if (family == AF_INET || family == AF_INET6) {
        descriptor.socket = family == AF_INET ? "AF_INET" : "AF_INET6";
        descriptor.name = describe_endpoint(own) + " <-> " + describe_endpoint(peer);
    } else {
        descriptor.socket = fmt::format("pf-{}", family);
        descriptor.name.clear();
    }
}

}  // namespace

std::vector<profile::LeftDescriptor> list_descriptors(pid_t pid, pid_t tid) {
    const std::string directory = proc_path(tid, "fd");
    std::vector<int> numbers = numbered_entries(directory);
    std::ranges::sort(numbers, std::greater());
    const base::Descriptor process(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
    std::vector<profile::LeftDescriptor> descriptors;
    for (const int number : numbers) {
        std::error_code error;
        profile::LeftDescriptor descriptor{
            .number = number,
            .name = std::filesystem::read_symlink(fmt::format("{}/{}", directory, number), error),
            .is_inherited = true};
        if (descriptor.name.starts_with("socket:")) describe_socket(process, descriptor);
        descriptors.push_back(std::move(descriptor));
    }
    return descriptors;
}

}  // namespace sonde::capture
