#include "symbols/demangle.h"

#include <gtest/gtest.h>

#include <random>

namespace sonde::symbols {
namespace {

TEST(Demangle, ReadsCppAndRust) {
    EXPECT_EQ(demangle("_ZN7hashing3mixEm"), "hashing::mix(unsigned long)");
    EXPECT_EQ(demangle("_Znwm@plt"), "operator new(unsigned long)@plt");
    EXPECT_EQ(demangle("_ZN4core3fmt5write17h0123456789abcdefE"), "core::fmt::write");
    EXPECT_EQ(demangle("_RNvNtCs1234_3app7hashing3mix"), "app::hashing::mix");
}

TEST(Demangle, LeavesOtherSymbolsAlone) {
    for (const char* symbol : {"", "main", "i", "_Z", "_R", "_Zebra", "_Reset", "hashing::mix"}) {
        EXPECT_EQ(demangle(symbol), symbol);
    }
}

TEST(Demangle, ReadsLongSymbols) {
    const std::string name(5000, 'x');
    EXPECT_EQ(demangle("_Z5000" + name + "v"), name + "()");
}

TEST(Demangle, GivesUpOnDeepNesting) {
    for (const size_t depth : {16'000, 1'000'000}) {
        for (const std::string& symbol :
             {"_Z1f" + std::string(depth, 'P') + "i", "_Z1f" + std::string(depth, 'F'),
              "_Z" + std::string(depth, 'Z'), "_R" + std::string(depth, 'I'),
              "_RIC1a" + std::string(depth, 'R')}) {
            EXPECT_TRUE(demangle(symbol) == symbol);
        }
    }
}

TEST(Demangle, GivesUpOnExponentialNames) {
    std::string symbol = "_Z1f1pIiiE";  // Each further parameter is p<previous, previous>.
    for (const char id : std::string_view("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
        symbol += std::string("S_IS") + id + "_S" + id + "_E";
    }
    EXPECT_EQ(demangle(symbol), symbol);
}

TEST(Demangle, SurvivesCorruption) {
    std::mt19937 random(1);
    for (const std::string_view whole :
         {"_ZNSt6vectorIiSaIiEE17_M_realloc_insertIJRKiEEEvN9__gnu_cxx17__normal_iteratorIPiS1_"
          "EEDpOT_",
          "_RINvNtCs1234_4core3ptr13drop_in_placeNtNtB4_6string6StringEB4_"}) {
        for (int round = 0; round < 5000; ++round) {
            std::string symbol(whole);
            for (int edit = 0; edit < 3; ++edit)
                symbol[2 + random() % (symbol.size() - 2)] = whole[random() % whole.size()];
            EXPECT_FALSE(demangle(symbol).empty()) << symbol;
        }
    }
}

}  // namespace
}  // namespace sonde::symbols
