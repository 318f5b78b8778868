#include "base/quantity.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <initializer_list>

#include "base/error.h"

namespace sonde::base {
namespace {

struct Unit {
    std::string_view name;
    double scale;
};

std::optional<int64_t> to_quantity(std::string_view text, std::initializer_list<Unit> units) {
    double number = 0;
    const char* end = text.data() + text.size();
    const auto [rest, error] = std::from_chars(text.data(), end, number, std::chars_format::fixed);
    std::string_view name(rest, end - rest);
    if (name.starts_with(' ')) name.remove_prefix(1);
    for (const Unit& unit : units) {
        const auto lower = [](unsigned char letter) { return std::tolower(letter); };
        if (error != std::errc() || !std::ranges::equal(name, unit.name, {}, lower)) continue;
        const double value = number * unit.scale;
        if (value >= 0 && value < 4e18) return std::llround(value);
    }
    return std::nullopt;
}

}  // namespace

std::optional<int64_t> to_duration(std::string_view text) {
    return to_quantity(text, {{"", 1e9},
                              {"ns", 1},
                              {"us", 1e3},
                              {"ms", 1e6},
                              {"s", 1e9},
                              {"m", 60e9},
                              {"min", 60e9},
                              {"h", 3600e9},
                              {"d", 86400e9}});
}

int64_t parse_duration(std::string_view option, std::string_view text) {
    if (const auto duration = to_duration(text)) return *duration;
    fail("{} {}: expected a time such as 500ms, 2s, 5m or 1h", option, text);
}

uint64_t parse_bytes(std::string_view option, std::string_view text) {
    const auto bytes = to_quantity(text, {{"", 1},
                                          {"b", 1},
                                          {"k", 1e3},
                                          {"kb", 1e3},
                                          {"kib", 0x1p10},
                                          {"m", 1e6},
                                          {"mb", 1e6},
                                          {"mib", 0x1p20},
                                          {"g", 1e9},
                                          {"gb", 1e9},
                                          {"gib", 0x1p30}});
    if (!bytes) fail("{} {}: expected a size such as 4096, 512kB or 1MiB", option, text);
    return *bytes;
}

}  // namespace sonde::base
