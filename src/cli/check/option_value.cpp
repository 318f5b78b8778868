#include "cli/check/option_value.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "base/error.h"
#include "base/spelling.h"
#include "cli/choice.h"

namespace sonde::cli {
namespace {

std::optional<uint64_t> to_unsigned(std::string_view text, int radix) {
    if (text.starts_with("0x") || text.starts_with("0X")) {
        text.remove_prefix(2);
        radix = 16;
    }
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value, radix);
    return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

}  // namespace

bool OptionValue::is_yes() const { return one_of({"yes", "no"}) == 0; }

size_t OptionValue::one_of(std::initializer_list<std::string_view> words) const {
    const auto* const found = std::ranges::find(words, text);
    if (found == words.end()) fail(either_of(words), base::suggest(text, words));
    return found - words.begin();
}

uint8_t OptionValue::set_of(std::initializer_list<std::string_view> words) const {
    if (text == "all") return (1U << words.size()) - 1;
    uint8_t bits = 0;
    if (text == "none") return bits;
    for (const std::string& item : list()) {
        const auto* const found = std::ranges::find(words, item);
        if (found == words.end()) {
            fail(fmt::format("all, none, or a list of some of {}", fmt::join(words, ",")),
                 base::suggest(item, words));
        }
        bits |= 1U << (found - words.begin());
    }
    return bits;
}

uint64_t OptionValue::number(uint64_t least, uint64_t most) const {
    const auto value = to_unsigned(text, 10);
    if (!value || *value < least || *value > most) {
        fail(fmt::format("a number from {} to {}", least, most));
    }
    return *value;
}

uint64_t OptionValue::hexadecimal(uint64_t most) const {
    const auto value = to_unsigned(text, 16);
    if (!value || *value > most) fail(fmt::format("a hexadecimal number up to {:#x}", most));
    return *value;
}

double OptionValue::fraction() const {
    double value = 0;
    const char* const last = text.data() + text.size();
    const auto [end, error] = std::from_chars(text.data(), last, value);
    if (error != std::errc() || end != last || !(value >= 0 && value <= 100)) {
        fail("a percentage from 0 to 100, such as 0.5");
    }
    return value / 100;
}

const std::string& OptionValue::word() const {
    if (text.empty()) fail("a name");
    return text;
}

std::vector<std::string> OptionValue::list() const {
    std::vector<std::string> items;
    for (size_t start = 0; start < text.size();) {
        const size_t end = std::min(text.find(',', start), text.size());
        if (end != start) items.push_back(text.substr(start, end - start));
        start = end + 1;
    }
    return items;
}

void OptionValue::fail(std::string_view expected, std::string_view suggestion) const {
    base::fail("--{}={}: expected {}{}{}", name, text, expected, suggestion.empty() ? "" : ".",
               suggestion);
}

}  // namespace sonde::cli
