#include "render/names.h"

#include <gtest/gtest.h>

#include <random>

namespace sonde::render {
namespace {

void expect_shortened(std::initializer_list<std::pair<const char*, const char*>> cases) {
    for (const auto& [name, wanted] : cases) EXPECT_EQ(shorten(name), wanted) << name;
}

TEST(Shorten, CppFunctions) {
    expect_shortened({
        {"main", "main"},
        {"main.(*Server).run", "main.(*Server).run"},
        {"<module>", "<module>"},
        {"ns::Parser::parse(char const*, int) const &", "ns::Parser::parse"},
        {"void std::vector<int, std::allocator<int> >::_M_realloc_insert<int const&>(int*, int "
         "const&)",
         "std::vector::_M_realloc_insert<int const&>"},
        {"std::__cxx11::basic_string<char, std::char_traits<char> > const& name[abi:cxx11]<Node>()",
         "name<Node>"},
        {"std::__cxx11::basic_string<char, std::char_traits<char> >::_M_append(char const*)",
         "std::basic_string::_M_append"},
        {"(anonymous namespace)::helper(int) [clone .constprop.0] [clone .cold]", "helper"},
        {"decltype (({parm#1}.begin)()) std::begin<Rows>(Rows&)", "std::begin<Rows>"},
        {"std::enable_if<((3)>(2)), void>::type f<3>()", "f<3>"},
        {"non-virtual thunk to Derived::run()", "non-virtual thunk to Derived::run"},
        {"run(int)::Local* std::merge<run(int)::Local*>(int)", "std::merge"},
        {"Node::~Node()", "Node::~Node"},
    });
}

TEST(Shorten, CppOperators) {
    expect_shortened({
        {"Less::operator()(int, int) const", "Less::operator()"},
        {"bool std::operator< <char, std::char_traits<char> >(A const&, A const&)",
         "std::operator<"},
        {"std::ostream& operator<< <int>(std::ostream&, Box<int>)", "operator<<<int>"},
        {"Ptr<Node>::operator->() const", "Ptr<Node>::operator->"},
        {"Key::operator<=>(Key const&) const", "Key::operator<=>"},
        {"Map::operator[](int)", "Map::operator[]"},
        {"operator new[](unsigned long)", "operator new[]"},
        {"operator delete(void*, unsigned long)", "operator delete"},
        {"Flag::operator unsigned int() const", "Flag::operator unsigned int"},
        {"void call<&Key::operator>(Key const&) const>(int)", "call"},
        {"cooperator<int>(int)", "cooperator<int>"},
    });
}

TEST(Shorten, Lambdas) {
    expect_shortened({
        {"main::{lambda(int, char)#2}::operator()(int, char) const", "main::{lambda#2}"},
        {"auto run(int) const::{lambda(auto:1)#1}::operator()<int>(int) const",
         "run::{lambda#1}<int>"},
        {"main::$_0::operator()() const", "main::$_0::operator()"},
    });
}

TEST(Shorten, Rust) {
    expect_shortened({
        {"<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop", "alloc::vec::Vec<T,A>::drop"},
        {"<T as alloc::string::ToString>::to_string", "alloc::string::ToString::to_string"},
        {"core::ptr::drop_in_place::<alloc::vec::Vec<fn() -> u8>>", "core::ptr::drop_in_place"},
        {"core::fmt::num::<impl core::fmt::Display for u64>::fmt", "core::fmt::num::u64::fmt"},
        {"<[u8; 4] as app::Sum>::sum", "[u8; 4]::sum"},
        {"app::main::{{closure}}", "app::main::{{closure}}"},
    });
}

TEST(Shorten, KeepsWhatItCannotFollow) {
    expect_shortened({{"f<int(", "f<int("}, {"[kernel]", "[kernel]"}, {"()", "()"}, {"", ""}});
}

TEST(Shorten, NeverEmptiesAName) {
    const std::vector<std::string> pieces = {"<",    ">",     "(",       ")", "{",      "}",
                                             "[",    "]",     "::",      " ", "a",      "operator",
                                             " as ", "impl ", "{lambda", "-", " const", "decltype"};
    std::mt19937 random(1);
    for (int i = 0; i < 50'000; ++i) {
        std::string name;
        for (size_t n = 1 + random() % 9; n > 0; --n) name += pieces[random() % pieces.size()];
        EXPECT_FALSE(shorten(name).empty()) << name;
    }
}

}  // namespace
}  // namespace sonde::render
