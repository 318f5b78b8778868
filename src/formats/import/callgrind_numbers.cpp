#include "formats/import/callgrind_numbers.h"

#include <fmt/core.h>

#include <cmath>

#include "formats/import/scan.h"

namespace sonde::formats::callgrind {

void CallgrindNumbers::fail_at(std::string_view expected, std::string_view text) const {
    constexpr size_t shown = 40;
    lines_.fail(text.empty() ? fmt::format("{} is missing", expected)
                             : fmt::format("'{}' is not {}", text.substr(0, shown), expected));
}

void CallgrindNumbers::read_position_kinds(std::string_view text) {
    position_count_ = 0;
    line_position_.reset();
    for (auto word = scan::take_word(text); !word.empty(); word = scan::take_word(text)) {
        if (position_count_ == position_.size()) lines_.fail("there are too many positions");
        if (word == "line") line_position_ = position_count_;
        ++position_count_;
    }
    if (position_count_ == 0) fail_at("the kind of position", text);
}

// A call's target may lack a part.
uint32_t CallgrindNumbers::take_position(std::string_view& text, Position& position,
                                         bool is_whole) const {
    for (size_t i = 0; i < position_count_; ++i) {
        scan::skip_blanks(text);
        if (text.empty() && !is_whole) return 0;
        const std::string_view start = text;
        const char sign = text.empty() ? ' ' : text[0];
        if (sign == '+' || sign == '-' || sign == '*') text.remove_prefix(1);
        uint64_t number = 0;
        if ((sign != '*' && !take_unsigned(text, number)) ||
            (!text.empty() && !scan::is_blank(text[0]))) {
            fail_at("a position", start);
        }
        position[i] = scan::is_digit(sign) ? number
                      : sign == '-'        ? position[i] - number
                                           : position[i] + number;
    }
    const uint64_t line = line_position_ ? position[*line_position_] : 0;
    return line <= INT32_MAX ? static_cast<uint32_t>(line) : 0;
}

// cg_diff writes negative costs.
int64_t CallgrindNumbers::take_cost(std::string_view& text) {
    std::string_view rest = text;
    const bool is_negative = rest.starts_with('-');
    if (is_negative) rest.remove_prefix(1);
    uint64_t number = 0;
    if (!take_unsigned(rest, number) || number > INT64_MAX ||
        (!rest.empty() && !scan::is_blank(rest[0]))) {
        return read_odd_cost(scan::take_word(text));
    }
    text = rest;
    return is_negative ? -static_cast<int64_t>(number) : static_cast<int64_t>(number);
}

// Old Cachegrind writes a dot for 0, and some scripts write fractions.
int64_t CallgrindNumbers::read_odd_cost(std::string_view word) {
    if (word == ".") return 0;
    double number = 0;
    const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
    if (error != std::errc() || end != word.end()) fail_at("a cost", word);
    if (!(std::abs(number) < 0x1p63)) fail_at("a cost that fits in 64 bits", word);
    if (number != std::round(number)) {
        builder_.warn("rounded-costs",
                      fmt::format("{} has costs with fractions, first at line {}. The format "
                                  "has none, so each is rounded.",
                                  lines_.name(), lines_.number()));
    }
    return std::llround(number);
}

std::span<const int64_t> CallgrindNumbers::take_costs(std::string_view text) {
    size_t count = 0;
    for (scan::skip_blanks(text); !text.empty(); scan::skip_blanks(text)) {
        const int64_t cost = take_cost(text);
        if (count < row_.size()) {
            row_[count++] = cost;
        } else if (cost != 0) {
            lines_.fail("there are more costs than events");
        }
    }
    return std::span(row_).first(count);
}

}  // namespace sonde::formats::callgrind
