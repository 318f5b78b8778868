#include "analysis/origins.h"

#include <gtest/gtest.h>

#include "unit/analysis/profile_builder.h"

namespace sonde::analysis {
namespace {

using testing::Call;
using testing::in_library;
using testing::inlined;

// "function:line via callee".
std::string origin_of(const testing::Calls& calls) {
    testing::ProfileBuilder builder;
    builder.allocate(calls, 8);
    const profile::Profile& profile = builder.profile;
    const OriginCost top = top_origins(Origins(profile), Selection(profile).costs("peak"), 1).at(0);
    return profile.functions[top.place.function].name + ':' + std::to_string(top.place.line) +
           (top.callee ? " via " + profile.functions[*top.callee].name : "");
}

TEST(Origins, AreTheInnermostOwnLine) {
    EXPECT_EQ(origin_of({"main", {"load", 7}}), "load:7");
    EXPECT_EQ(origin_of({"main", {"load", 7}, in_library("fopen"), in_library("deeper")}),
              "load:7 via fopen");
    EXPECT_EQ(origin_of({"main", in_library("qsort"), {"compare", 3}}), "compare:3");
}

TEST(Origins, PassOverLibraryCodeInTheUsersModule) {
    for (const char* file :
         {"/usr/include/c++/12/bits/stl_vector.h", "/rustc/abc/library/vec.rs",
          "/home/u/.cargo/registry/src/x/lib.rs", "/opt/llvm/bin/../include/c++/v1/vector", ""}) {
        EXPECT_EQ(origin_of({{"fill", 9}, inlined({"push", 5, file}), {"grow", 6, file}}),
                  "fill:9 via push");
    }
}

TEST(Origins, PassOverWrappersOfMalloc) {
    EXPECT_EQ(origin_of({{"parse", 4}, "xmalloc"}), "parse:4 via xmalloc");
    EXPECT_EQ(origin_of({{"parse", 4}, {"allocate_rows", 2}}), "allocate_rows:2");
}

TEST(Origins, WithoutOwnCodeAreTheNearestTellingName) {
    const auto python = [](const char* name) { return in_library(name, "/usr/bin/python3"); };
    EXPECT_EQ(origin_of({python("_start"), python("PyList_Append"), python("PyMem_Realloc"),
                         python("python3+0x10")}),
              "PyList_Append:0 via PyMem_Realloc");
    EXPECT_EQ(
        origin_of({in_library("__libc_start_main"), python("python3+0x10"), in_library("fopen")}),
        "python3+0x10:0 via fopen");
}

TEST(HotFunctions, HaveTheirHottestLineAndOrigin) {
    testing::ProfileBuilder builder;
    builder.sample({"main", {"work", 3}}, 10);
    builder.sample({"main", {"work", 4}}, 15);
    builder.sample({"main", {"work", 5}, in_library("memcpy")}, 30);
    builder.sample({{"main", 2}, in_library("memcpy")}, 5);
    const auto rows =
        hot_functions(Origins(builder.profile), Selection(builder.profile).costs(""), 9);
    ASSERT_EQ(rows.size(), 2U);
    EXPECT_EQ(rows[0].origin.value().place.line, 5U);
    EXPECT_EQ(rows[0].origin.value().value, 30);
    EXPECT_EQ(rows[1].hottest_line.line, 4U);
    EXPECT_FALSE(rows[1].origin);
}

}  // namespace
}  // namespace sonde::analysis
