#include "profile/heap.h"

#include <gtest/gtest.h>

namespace sonde::profile {
namespace {

TEST(Heap, SizeClassesIncludeTheirUpperBound) {
    EXPECT_EQ(size_class(0), 3);
    for (int bits = 3; bits < 64; ++bits) {
        EXPECT_EQ(size_class(uint64_t{1} << bits), bits);
        EXPECT_EQ(size_class((uint64_t{1} << bits) + 1), bits + 1);
    }
}

TEST(Heap, LifetimeClassesExcludeTheirUpperBound) {
    EXPECT_EQ(lifetime_class(0), 0);
    EXPECT_EQ(lifetime_class(1), 1);
    EXPECT_EQ(lifetime_class(9), 1);
    EXPECT_EQ(lifetime_class(10), 2);
    EXPECT_EQ(lifetime_class(UINT64_MAX), lifetime_classes - 1);
}

TEST(Heap, ExtraBytesAreBookkeepingAndRounding) {
    EXPECT_EQ(extra_bytes(1), 23U);
    EXPECT_EQ(extra_bytes(1000), 16U);
    EXPECT_EQ(extra_bytes(4000), 8U);
}

}  // namespace
}  // namespace sonde::profile
