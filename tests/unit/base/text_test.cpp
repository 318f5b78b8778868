#include "base/text.h"

#include <gtest/gtest.h>

namespace sonde::base {
namespace {

TEST(Text, FileName) {
    EXPECT_EQ(file_name("/usr/lib/libc.so.6"), "libc.so.6");
    EXPECT_EQ(file_name("app"), "app");
    EXPECT_EQ(file_name("folder/"), "");
}

TEST(Text, SplitKeepsEmptyPiecesButForTheLast) {
    using Pieces = std::vector<std::string_view>;
    EXPECT_EQ(split("a\n\nb\n", "\n"), (Pieces{"a", "", "b"}));
    EXPECT_EQ(split("a;b; c", "; "), (Pieces{"a;b", "c"}));
    EXPECT_EQ(split("", " "), Pieces());
}

TEST(Text, Hex) { EXPECT_EQ(to_hex(std::string_view("\0\x0a\xff", 3)), "000aff"); }

TEST(Text, BytesKeepThreeDigitsAcrossEachBoundary) {
    EXPECT_EQ(format_bytes(0), "0 B");
    EXPECT_EQ(format_bytes(999), "999 B");
    EXPECT_EQ(format_bytes(4096), "4.10 kB");
    EXPECT_EQ(format_bytes(9996), "10.0 kB");
    EXPECT_EQ(format_bytes(99'960), "100 kB");
    EXPECT_EQ(format_bytes(999'600), "1.00 MB");
    EXPECT_EQ(format_bytes(-72e6), "-72.0 MB");
}

TEST(Text, DurationsStopAtSeconds) {
    EXPECT_EQ(format_duration(850), "850 ns");
    EXPECT_EQ(format_duration(12.5e6), "12.5 ms");
    EXPECT_EQ(format_duration(7540e9), "7540 s");
}

TEST(Text, Counts) {
    EXPECT_EQ(format_count(0), "0");
    EXPECT_EQ(format_count(-999), "-999");
    EXPECT_EQ(format_count(1000), "1,000");
    EXPECT_EQ(format_count(INT64_MIN), "-9,223,372,036,854,775,808");
}

}  // namespace
}  // namespace sonde::base
