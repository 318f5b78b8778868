// Builds short texts without a heap. What does not fit is left out.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace sonde::translator {

struct Hex {
    uint64_t value;
};

class Text {
public:
    template <class... Parts>
    explicit Text(const Parts&... parts) {
        letters_[0] = '\0';
        (add(parts), ...);
    }

    void add(std::string_view part) {
        for (const char letter : part) {
            if (size_ + 1 < letters_.size()) letters_[size_++] = letter;
        }
        letters_[size_] = '\0';
    }

    void add(int64_t number) {
        if (number < 0) add("-");
        add_digits(number < 0 ? -number : number, 10, 1);
    }

    void add(Hex number) {
        add("0x");
        add_digits(number.value, 16, 1);
    }

    void add_digits(uint64_t number, unsigned base, size_t least) {
        std::array<char, 20> digits{};
        size_t first = digits.size();
        for (; number != 0 || digits.size() - first < least; number /= base) {
            digits[--first] = "0123456789abcdef"[number % base];
        }
        add({digits.data() + first, digits.size() - first});
    }

    std::string_view view() const { return {letters_.data(), size_}; }
    const char* c_str() const { return letters_.data(); }

private:
    std::array<char, 8448> letters_;  // Two paths and some words.
    size_t size_ = 0;
};

}  // namespace sonde::translator
