#include "render/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <span>

#include "analysis/arithmetic.h"
#include "base/text.h"

namespace sonde::render {
namespace {

struct Character {
    char32_t code = 0;  // 0 for an invalid byte.
    size_t size = 1;
};

Character decode(std::string_view text) {
    const auto first = static_cast<unsigned char>(text.front());
    const size_t size = std::countl_one(first);
    if (size == 0) return {first, 1};
    if (size == 1 || size > 4 || size > text.size()) return {};
    char32_t code = first & (0x7f >> size);
    for (const char byte : text.substr(1, size - 1)) {
        if ((byte & 0xc0) != 0x80) return {};
        code = code << 6 | (byte & 0x3f);
    }
    static constexpr std::array<char32_t, 5> least = {0, 0, 0x80, 0x800, 0x10000};
    if (code < least[size] || code > 0x10ffff) return {};
    return {code, size};
}

struct Range {
    char32_t first;
    char32_t last;
};

bool is_among(char32_t code, std::span<const Range> ranges) {
    return std::ranges::any_of(ranges, [&](Range r) { return r.first <= code && code <= r.last; });
}

// Controls, line separators, changes of direction, surrogates, and what XML forbids.
constexpr auto unprintable = std::to_array<Range>({{0, 0x1f},
                                                   {0x7f, 0x9f},
                                                   {0x2028, 0x202e},
                                                   {0x2066, 0x2069},
                                                   {0xd800, 0xdfff},
                                                   {0xfffe, 0xffff}});

// The main blocks of East Asian characters and emoji. `wcwidth` would depend on the locale.
constexpr auto wide = std::to_array<Range>({{0x1100, 0x115f},
                                            {0x2e80, 0xa4cf},
                                            {0xac00, 0xd7a3},
                                            {0xf900, 0xfaff},
                                            {0xfe30, 0xfe6f},
                                            {0xff00, 0xff60},
                                            {0xffe0, 0xffe6},
                                            {0x1f300, 0x1faff},
                                            {0x20000, 0x3fffd}});

size_t columns_of(Character character) {
    return character.code >= wide.front().first && is_among(character.code, wide) ? 2 : 1;
}

bool is_plain(char byte) { return byte >= ' ' && byte <= '~'; }

}  // namespace

std::string printable(std::string_view bytes) {
    if (std::ranges::all_of(bytes, is_plain)) return std::string(bytes);
    std::string text;
    while (!bytes.empty()) {
        const Character next = decode(bytes);
        const std::string_view piece = bytes.substr(0, next.size);
        if (is_among(next.code, unprintable)) {
            for (const char byte : piece) text += "\\x" + base::to_hex({&byte, 1});
        } else {
            text += piece;
        }
        bytes.remove_prefix(next.size);
    }
    return text;
}

std::string json_string(std::string_view bytes) {
    std::string text = printable(bytes);
    if (text.find('"') == text.npos && text.find('\\') == text.npos) return '"' + text + '"';
    std::string quoted = "\"";
    for (const char byte : text) {
        if (byte == '"' || byte == '\\') quoted += '\\';
        quoted += byte;
    }
    return quoted + '"';
}

std::string xml_text(std::string_view bytes) {
    std::string text;
    for (const char byte : printable(bytes)) {
        switch (byte) {
            case '&':
                text += "&amp;";
                break;
            case '<':
                text += "&lt;";
                break;
            case '>':
                text += "&gt;";
                break;
            case '"':
                text += "&quot;";
                break;
            default:
                text += byte;
        }
    }
    return text;
}

size_t columns(std::string_view text) {
    size_t count = 0;
    while (!text.empty()) {
        const Character next = decode(text);
        count += columns_of(next);
        text.remove_prefix(next.size);
    }
    return count;
}

std::string_view head_of(std::string_view text, size_t width) {
    size_t at = 0;
    while (at < text.size()) {
        const Character next = decode(text.substr(at));
        if (columns_of(next) > width) break;
        width -= columns_of(next);
        at += next.size;
    }
    return text.substr(0, at);
}

std::string elide(std::string_view text, size_t width) {
    constexpr std::string_view dots = "..";
    size_t remaining = columns(text);
    if (remaining <= width) return std::string(text);
    if (width <= dots.size()) return std::string(width, '.');
    const size_t head = (width - dots.size()) * 2 / 5;
    std::string_view tail = text;
    while (remaining > width - dots.size() - head) {
        const Character next = decode(tail);
        remaining -= columns_of(next);
        tail.remove_prefix(next.size);
    }
    return fmt::format("{}{}{}", head_of(text, head), dots, tail);
}

std::string cut_end(std::string_view text, size_t width) {
    if (columns(text) <= width || width < 2) return std::string(text);
    return std::string(head_of(text, width - 2)) + "..";
}

std::vector<std::string> wrap(std::string_view text, size_t width) {
    constexpr size_t longest_number = 6;  // "~99.9", and the space before it.
    std::vector<std::string> lines;
    while (!text.empty()) {
        size_t size = head_of(text, std::max<size_t>(width, 2)).size();
        if (const size_t space = text.rfind(' ', size); size < text.size() && space != text.npos) {
            // A number stays with its unit.
            const bool follows_number =
                space > 0 && text[space - 1] >= '0' && text[space - 1] <= '9';
            const size_t earlier = follows_number ? text.rfind(' ', space - 1) : text.npos;
            size = earlier != text.npos && space - earlier <= longest_number ? earlier : space;
        }
        lines.emplace_back(text.substr(0, size));
        text.remove_prefix(std::min(text.find_first_not_of(' ', size), text.size()));
    }
    return lines;
}

std::string format_exact(int64_t value, uint32_t decimals) {
    std::string text = std::to_string(value);
    if (decimals == 0) return text;
    constexpr uint32_t most_decimals = 30;
    decimals = std::min(decimals, most_decimals);
    const size_t sign = value < 0 ? 1 : 0;
    if (text.size() - sign <= decimals) text.insert(sign, decimals + 1 + sign - text.size(), '0');
    return text.insert(text.size() - decimals, ".");
}

std::string format_value(int64_t value, const analysis::Measure& measure) {
    const double scaled = static_cast<double>(value) / std::pow(10, measure.decimals);
    const std::string about = measure.is_estimate ? "~" : "";
    if (measure.unit == "ns") return about + base::format_duration(scaled);
    if (measure.unit == "bytes") return about + base::format_bytes(scaled);
    return about + (measure.decimals == 0 ? base::format_count(value)
                                          : format_exact(value, measure.decimals));
}

std::string format_size(int64_t bytes) { return base::format_bytes(static_cast<double>(bytes)); }

std::string format_time(profile::Time time) {
    constexpr double minute = 60e9;
    const double minutes = static_cast<double>(time) / minute;
    if (minutes >= 1000) return fmt::format("{:.1f} h", minutes / 60);
    if (minutes >= 15) return fmt::format("{:.1f} min", minutes);
    return time == 0 ? "0 s" : base::format_duration(static_cast<double>(time));
}

std::string format_plural(int64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", base::format_count(count), noun, count == 1 ? "" : "s");
}

std::string lifetime_label(size_t lifetime_class) {
    static constexpr std::array<std::string_view, profile::lifetime_classes> labels = {
        "<1ms", "<10ms", "<100ms", "<1s", "<10s", "<100s", "<1000s", ">1000s"};
    return std::string(labels[lifetime_class]);
}

std::string format_share(int64_t part, int64_t whole) {
    const double percent = 100 * analysis::share(part, whole);
    return percent > 0 && percent < 0.05 ? "<0.1%" : fmt::format("{:.1f}%", percent);
}

std::string format_command(const std::vector<std::string>& words) {
    std::string text;
    for (const std::string& word : words) {
        if (!text.empty()) text += ' ';
        if (!word.empty() && word.find_first_of(" \t\n\"'\\$`&|;<>()*?[]{}#~!") == word.npos) {
            text += word;
            continue;
        }
        text += '\'';
        for (const char byte : word) text += byte == '\'' ? "'\\''" : std::string(1, byte);
        text += '\'';
    }
    return text;
}

}  // namespace sonde::render
