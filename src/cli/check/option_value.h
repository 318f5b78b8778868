// The value of one of Valgrind's options. Each reader throws a base::Error that names the option
// and says what it takes.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace sonde::cli {

struct OptionValue {
    std::string name;  // Without its dashes.
    std::string text;

    bool is_yes() const;
    // The position of the word.
    size_t one_of(std::initializer_list<std::string_view> words) const;
    // A list of the words, or "all" or "none". Each word's bit is that of its position.
    uint8_t set_of(std::initializer_list<std::string_view> words) const;
    uint64_t number(uint64_t least, uint64_t most) const;
    uint64_t hexadecimal(uint64_t most) const;
    // From a percentage.
    double fraction() const;
    // Any text but the empty one.
    const std::string& word() const;
    // The parts between commas, without the empty ones.
    std::vector<std::string> list() const;

    [[noreturn]] void fail(std::string_view expected, std::string_view suggestion = "") const;
};

}  // namespace sonde::cli
