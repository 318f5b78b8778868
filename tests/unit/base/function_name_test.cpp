#include "base/function_name.h"

#include <gtest/gtest.h>

namespace sonde::base {
namespace {

bool means(std::string_view typed, std::string_view whole) {
    return FunctionName(typed).means(FunctionName(whole));
}

TEST(FunctionName, MayLeaveOutScopesArgumentsAndParameters) {
    constexpr std::string_view whole =
        "std::pair<int, long> app::(anonymous namespace)::Queue<int>::push[abi:cxx11]<char>(char "
        "const*, int) const";
    for (const char* typed : {"push", "Queue::push", "app::Queue::push", "Queue<int>::push",
                              "push<char>", "push(char const *, int)"}) {
        EXPECT_TRUE(means(typed, whole)) << typed;
    }
    for (const char* typed :
         {"", "ush", "Queue", "pair", "std::Queue::push", "Queue<long>::push", "push(int)"}) {
        EXPECT_FALSE(means(typed, whole)) << typed;
    }
    EXPECT_TRUE(means(whole, whole));
}

TEST(FunctionName, ReadsOperatorsLambdasAndRust) {
    EXPECT_TRUE(means("operator<<", "Log::operator<< <int>(int)"));
    EXPECT_FALSE(means("operator<", "Log::operator<<(int)"));
    EXPECT_TRUE(means("operator new", "operator new(unsigned long)"));
    EXPECT_FALSE(means("operator new", "operator new[](unsigned long)"));
    EXPECT_TRUE(means("operator()", "run(int)::{lambda(int)#1}::operator()(int) const"));
    EXPECT_FALSE(means("run", "run(int)::{lambda(int)#1}::operator()(int) const"));
    EXPECT_TRUE(means("Table::drop", "<app::Table<K> as core::ops::Drop>::drop"));
    EXPECT_TRUE(means("app::sum", "app::sum::<u8>"));
    EXPECT_EQ(FunctionName("void a::B<int>::~B()").qualified(), "a::B::~B");
}

TEST(FunctionName, SurvivesUnbalancedText) {
    for (const char* text : {"<", "a<", "(", "::", "a::", "operator", "{", "[", " "}) {
        EXPECT_FALSE(means(text, "main")) << text;
    }
}

}  // namespace
}  // namespace sonde::base
