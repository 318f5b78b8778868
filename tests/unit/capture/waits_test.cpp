// Why a thread waits, and what a stop would do to its call.
#include <gtest/gtest.h>
#include <linux/futex.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "capture/process/stop_effect.h"

namespace sonde::capture {
namespace {

TEST(WaitReason, IsALockForEveryKindOfMutex) {
    const auto reason = [](uint64_t operation, uint64_t expected) {
        return reason_for({SYS_futex, {0x1000, operation | FUTEX_PRIVATE_FLAG, expected}});
    };
    EXPECT_EQ(reason(FUTEX_WAIT, 2), "[lock]");
    EXPECT_EQ(reason(FUTEX_LOCK_PI, 0), "[lock]");
    EXPECT_EQ(reason(futex_lock_pi_2, 0), "[lock]");
    EXPECT_EQ(reason(FUTEX_WAIT_BITSET, 0), "[another thread]");
}

// Sonde cannot attach to itself, just as it cannot to a process that has ended a moment ago.
TEST(StopEffect, IsFoundForAProcessThatCannotBeAttachedTo) {
    const base::Descriptor listener(socket(AF_UNIX, SOCK_STREAM, 0));
    const timeval limit{.tv_sec = 1};
    ASSERT_EQ(setsockopt(listener.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit), 0);
    EXPECT_EQ(effect_of_stop(getpid(), {SYS_accept, {static_cast<uint64_t>(listener.get())}}),
              StopEffect::restarts_timeout);
}

}  // namespace
}  // namespace sonde::capture
