// The numbers in a Callgrind file's lines: positions, which can be relative to the last, and costs.
#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "formats/import/builder.h"
#include "formats/import/input.h"

namespace sonde::formats::callgrind {

// Decimal or hexadecimal. The text is left as it was if it starts with no number that fits.
inline bool take_unsigned(std::string_view& text, uint64_t& number) {
    const bool is_hex = text.size() > 2 && text[1] == 'x' && text[0] == '0';
    const auto [end, error] = is_hex ? std::from_chars(text.begin() + 2, text.end(), number, 16)
                                     : std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc()) return false;
    text.remove_prefix(end - text.begin());
    return true;
}

// Each `take` removes what it reads from the text, and throws base::Error if that is malformed.
class CallgrindNumbers {
public:
    CallgrindNumbers(const Lines& lines, Builder& builder) : lines_(lines), builder_(builder) {}

    // A `positions:` line.
    void read_position_kinds(std::string_view text);
    void set_columns(size_t count) { row_.resize(count); }

    // Both return a line of source, or 0. A call's target does not move the position.
    uint32_t take_position(std::string_view& text) { return take_position(text, position_, true); }
    uint32_t target_line(std::string_view text) const {
        Position target = position_;
        return take_position(text, target, false);
    }

    int64_t take_cost(std::string_view& text);
    // As many as the line has: the rest are 0. They last until the next call.
    std::span<const int64_t> take_costs(std::string_view text);

    [[noreturn]] void fail_at(std::string_view expected, std::string_view text) const;

private:
    using Position = std::array<uint64_t, 3>;

    uint32_t take_position(std::string_view& text, Position& position, bool is_whole) const;
    int64_t read_odd_cost(std::string_view word);

    const Lines& lines_;
    Builder& builder_;
    size_t position_count_ = 1;
    std::optional<size_t> line_position_ = 0;
    Position position_{};
    std::vector<int64_t> row_;
};

}  // namespace sonde::formats::callgrind
