#include "capture/agents/doorbell.h"

#include <linux/futex.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/error.h"
#include "capture/clock.h"

namespace sonde::capture {

Doorbell::Doorbell(std::atomic<uint32_t>* shared)
    : word_(shared != nullptr ? *shared : own_word_),
      watched_(epoll_create1(EPOLL_CLOEXEC)),
      stop_(eventfd(0, EFD_CLOEXEC)) {
    if (!watched_ || !stop_) base::fail("cannot wait for events: {}", base::describe_errno(errno));
    watch(stop_.get());
    thread_ = std::thread([this] { relay(); });
}

Doorbell::~Doorbell() {
    eventfd_write(stop_.get(), 1);
    thread_.join();
}

void Doorbell::watch(int descriptor) {
    epoll_event event{.events = EPOLLIN | EPOLLET, .data = {.fd = descriptor}};
    epoll_ctl(watched_.get(), EPOLL_CTL_ADD, descriptor, &event);
}

void Doorbell::relay() {
    for (epoll_event event{.data = {.fd = -1}}; event.data.fd != stop_.get();) {
        if (epoll_wait(watched_.get(), &event, 1, -1) != 1) continue;
        word_.fetch_add(1);
        syscall(SYS_futex, &word_, FUTEX_WAKE, 1);
    }
}

void Doorbell::wait(profile::Time limit) {
    const timespec timeout = as_timespec(std::max<profile::Time>(limit, 0));
    syscall(SYS_futex, &word_, FUTEX_WAIT, rings_heard_, &timeout);
    rings_heard_ = word_.load();
}

}  // namespace sonde::capture
