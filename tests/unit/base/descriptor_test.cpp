#include "base/descriptor.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <thread>

namespace sonde::base {
namespace {

bool is_open(int number) { return ::fcntl(number, F_GETFD) >= 0; }

TEST(Descriptor, IsClosedByItsLastOwnerWithoutChangingErrno) {
    Descriptor first = open_for_reading("/dev/null");
    const int number = first.get();
    EXPECT_EQ(::fcntl(number, F_GETFD), FD_CLOEXEC);
    {
        const Descriptor second = std::move(first);
        first = Descriptor();
        EXPECT_TRUE(is_open(number));
        errno = EDOM;
    }
    EXPECT_EQ(errno, EDOM);
    EXPECT_FALSE(is_open(number));
}

TEST(Descriptor, CarriesMoreThanAPipeHolds) {
    std::array<int, 2> ends{};
    ASSERT_EQ(::pipe(ends.data()), 0);
    const std::string sent = std::string(300'000, 'x') + "end";
    const std::jthread writer([&] { EXPECT_TRUE(write_all(Descriptor(ends[1]).get(), sent)); });
    EXPECT_EQ(read_all(Descriptor(ends[0]).get()), sent);
}

TEST(Descriptor, ReadsFilesThatReportNoSize) {
    EXPECT_TRUE(read_file("/proc/self/status").value_or("").starts_with("Name:"));
    EXPECT_EQ(read_file("/dev/null"), "");
}

TEST(Descriptor, LeavesTheCauseOfAFailureInErrno) {
    EXPECT_EQ(read_file("/no/such/file"), std::nullopt);
    EXPECT_EQ(errno, ENOENT);
    EXPECT_EQ(read_file("/"), std::nullopt);
    EXPECT_EQ(errno, EISDIR);
    EXPECT_FALSE(write_all(Descriptor(::open("/dev/full", O_WRONLY)).get(), "x"));
    EXPECT_EQ(errno, ENOSPC);
}

}  // namespace
}  // namespace sonde::base
