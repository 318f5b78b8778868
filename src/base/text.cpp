#include "base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

namespace sonde::base {
namespace {

// `units` rise by factors of a thousand. The first is indivisible.
std::string format_scaled(double value, std::span<const std::string_view> units) {
    size_t unit = 0;
    for (; std::abs(value) >= 999.5 && unit + 1 < units.size(); ++unit) value /= 1000;
    int decimals = 0;
    if (unit > 0 && std::abs(value) < 99.95) decimals = std::abs(value) < 9.995 ? 2 : 1;
    return fmt::format("{:.{}f} {}", value, decimals, units[unit]);
}

}  // namespace

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::vector<std::string_view> split(std::string_view text, std::string_view separator) {
    std::vector<std::string_view> pieces;
    while (!text.empty()) {
        pieces.push_back(text.substr(0, text.find(separator)));
        text.remove_prefix(std::min(pieces.back().size() + separator.size(), text.size()));
    }
    return pieces;
}

std::string to_hex(std::string_view bytes) {
    std::string text;
    for (const char byte : bytes) text += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    return text;
}

std::string format_bytes(double bytes) {
    static constexpr std::array<std::string_view, 6> units = {"B", "kB", "MB", "GB", "TB", "PB"};
    return format_scaled(bytes, units);
}

std::string format_duration(double nanoseconds) {
    static constexpr std::array<std::string_view, 4> units = {"ns", "us", "ms", "s"};
    return format_scaled(nanoseconds, units);
}

std::string format_count(int64_t count) {
    std::string text = std::to_string(count);
    const size_t first_digit = count < 0 ? 1 : 0;
    for (size_t end = text.size(); end > first_digit + 3; end -= 3) text.insert(end - 3, ",");
    return text;
}

}  // namespace sonde::base
