#include "base/quantity.h"

#include <gtest/gtest.h>

#include "base/error.h"

namespace sonde::base {
namespace {

TEST(Quantity, DurationsAreInNanoseconds) {
    EXPECT_EQ(to_duration("0"), 0);
    EXPECT_EQ(to_duration("2"), 2'000'000'000);
    EXPECT_EQ(to_duration("1.5s"), 1'500'000'000);
    EXPECT_EQ(to_duration(".25 S"), 250'000'000);
    EXPECT_EQ(to_duration("7ns"), 7);
    EXPECT_EQ(to_duration("4.35us"), 4350);
    EXPECT_EQ(to_duration("200ms"), 200'000'000);
    EXPECT_EQ(to_duration("2m"), 120'000'000'000);
    EXPECT_EQ(to_duration("2min"), to_duration("120s"));
    EXPECT_EQ(to_duration("1d"), to_duration("24h"));
    EXPECT_EQ(to_duration("1h"), to_duration("60m"));
}

TEST(Quantity, NothingElseIsADuration) {
    for (const char* text : {"", "s", "-1s", "1e3", "0x10", "nan", "inf", "1,5s", "1s2", "1m30s",
                             "1kB", "999999d", "1\xff"}) {
        EXPECT_EQ(to_duration(text), std::nullopt) << text;
    }
}

TEST(Quantity, OnlySizesWithAnIAreBinary) {
    EXPECT_EQ(parse_bytes("-s", "4096"), 4096U);
    EXPECT_EQ(parse_bytes("-s", "12B"), 12U);
    EXPECT_EQ(parse_bytes("-s", "512k"), 512'000U);
    EXPECT_EQ(parse_bytes("-s", "512KiB"), 512U << 10);
    EXPECT_EQ(parse_bytes("-s", "1.5MB"), 1'500'000U);
    EXPECT_EQ(parse_bytes("-s", "1.5 MiB"), 3U << 19);
    EXPECT_EQ(parse_bytes("-s", "5g"), 5'000'000'000U);
    EXPECT_EQ(parse_bytes("-s", "8GiB"), uint64_t{8} << 30);
}

TEST(Quantity, AnErrorNamesTheOptionAndItsValue) {
    const auto error_of = [](auto parse, std::string_view text) -> std::string {
        try {
            return std::to_string(parse("--limit", text));
        } catch (const Error& error) {
            EXPECT_EQ(error.status(), status_bad_input);
            return error.what();
        }
    };
    EXPECT_EQ(error_of(parse_duration, "3ms"), "3000000");
    EXPECT_TRUE(error_of(parse_duration, "soon").starts_with("--limit soon: expected a time"));
    EXPECT_TRUE(error_of(parse_bytes, "-1k").starts_with("--limit -1k: expected a size"));
}

}  // namespace
}  // namespace sonde::base
