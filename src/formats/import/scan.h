// Small steps through the text of other tools' files.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sonde::formats::scan {

inline bool is_blank(char c) { return c == ' ' || c == '\t'; }
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }
inline bool is_hex_digit(char c) { return is_digit(c) || (c >= 'a' && c <= 'f'); }

inline bool is_digits(std::string_view text) {
    return !text.empty() && std::all_of(text.begin(), text.end(), is_digit);
}
inline bool is_address(std::string_view text) {
    return !text.empty() && text.size() <= 16 &&
           std::all_of(text.begin(), text.end(), is_hex_digit);
}
inline bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != text.npos;
}

inline void skip_blanks(std::string_view& text) {
    while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
}

inline std::string_view trim(std::string_view text) {
    skip_blanks(text);
    while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
    return text;
}

inline bool take_prefix(std::string_view& text, std::string_view prefix) {
    if (!text.starts_with(prefix)) return false;
    text.remove_prefix(prefix.size());
    return true;
}

inline bool take_suffix(std::string_view& text, std::string_view suffix) {
    if (!text.ends_with(suffix)) return false;
    text.remove_suffix(suffix.size());
    return true;
}

// What comes before `separator`, or all there is. The separator is taken too.
inline std::string_view take_until(std::string_view& text, char separator) {
    const std::string_view part = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(part.size() + 1, text.size()));
    return part;
}

// Words are parted by blanks. The blanks beyond the word stay. Empty where there is none.
std::string_view take_word(std::string_view& text);
std::string_view take_last_word(std::string_view& text);
// As of a command, which no tool quotes.
std::vector<std::string> split_words(std::string_view text);

// Nothing unless all of the text is a number that fits.
template <class Integer>
std::optional<Integer> to_integer(std::string_view text) {
    Integer value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
    return value;
}

// "12", "-0.5", "1e6". A long double holds every 64-bit integer. Past its range it is infinite.
std::optional<long double> to_number(std::string_view text);

// Whether a line is a shell's prompt, a comment or a tool's warning.
bool is_chatter(std::string_view line);

// A map that is searched without copying the text.
template <class Value>
class TextMap {
public:
    template <class Make>
    Value get(std::string_view text, Make make) {
        const auto found = map_.find(absl::string_view(text.data(), text.size()));
        if (found != map_.end()) return found->second;
        return map_.emplace(std::string(text), make()).first->second;
    }
    void clear() { map_.clear(); }

private:
    absl::flat_hash_map<std::string, Value> map_;
};

}  // namespace sonde::formats::scan
