#include "symbols/jit_map.h"

#include <charconv>

namespace sonde::symbols {
namespace {

// Takes a hexadecimal number, with or without its "0x", and the spaces after it.
std::optional<uint64_t> take_jit_number(std::string_view& text) {
    if (text.starts_with("0x")) text.remove_prefix(2);
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number, 16);
    const size_t next = text.find_first_not_of(" \t", end - text.begin());
    if (error != std::errc() || next == text.npos || text.begin() + next == end) {
        return std::nullopt;
    }
    text.remove_prefix(next);
    return number;
}

}  // namespace

std::optional<JitEntry> parse_jit_entry(std::string_view line) {
    const auto start = take_jit_number(line);
    const auto size = take_jit_number(line);
    if (!start || !size || *start + *size <= *start) return std::nullopt;
    return JitEntry{*start, *start + *size, line};
}

}  // namespace sonde::symbols
