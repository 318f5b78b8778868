#include "base/mapping.h"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cerrno>

namespace sonde::base {
namespace {

bool is_mapped(void* page) { return ::msync(page, 1, MS_ASYNC) == 0; }

TEST(Mapping, IsUnmappedByItsLastOwner) {
    Mapping first(4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS);
    std::byte* const page = first.data();
    {
        const Mapping second = std::move(first);
        first = Mapping();
        EXPECT_EQ(second.size(), 4096U);
        EXPECT_TRUE(is_mapped(page));
    }
    EXPECT_FALSE(is_mapped(page));
}

TEST(Mapping, IsEmptyAfterAFailure) {
    const Mapping mapping(4096, PROT_READ, MAP_SHARED, -1);
    EXPECT_EQ(errno, EBADF);
    EXPECT_FALSE(mapping);
    EXPECT_EQ(mapping.size(), 0U);
}

}  // namespace
}  // namespace sonde::base
