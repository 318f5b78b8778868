#include "formats/import/scan.h"

#include <array>
#include <limits>

namespace sonde::formats::scan {

std::string_view take_word(std::string_view& text) {
    const char* start = text.data();
    const char* const limit = start + text.size();
    while (start != limit && is_blank(*start)) ++start;
    const char* end = start;
    while (end != limit && !is_blank(*end)) ++end;
    text = {end, limit};
    return {start, end};
}

std::string_view take_last_word(std::string_view& text) {
    const char* const limit = text.data();
    const char* end = limit + text.size();
    while (end != limit && is_blank(end[-1])) --end;
    const char* start = end;
    while (start != limit && !is_blank(start[-1])) --start;
    text = {limit, start};
    return {start, end};
}

std::vector<std::string> split_words(std::string_view text) {
    std::vector<std::string> words;
    for (std::string_view word; !(word = take_word(text)).empty();) words.emplace_back(word);
    return words;
}

std::optional<long double> to_number(std::string_view text) {
    if (const auto integer = to_integer<int64_t>(text)) return static_cast<long double>(*integer);
    if (text.find_first_not_of("0123456789.eE+-") != text.npos) return std::nullopt;
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error == std::errc::invalid_argument || end != text.data() + text.size()) {
        return std::nullopt;
    }
    return error == std::errc() ? value : std::numeric_limits<double>::infinity();
}

bool is_chatter(std::string_view line) {
    static constexpr auto starts = std::to_array<std::string_view>(
        {"> ", "// ", "PS ", "❯", "➜", "```", "warning:", "Warning:", "WARNING:", "[WARN", "[INFO",
         "[ perf ", "Failed to ", "Filtering for ", "Ignored ", "Script started", "Script done"});
    line = trim(line);
    if (std::ranges::any_of(starts, [&](auto start) { return line.starts_with(start); })) {
        return true;
    }
    // "$", "me@host:~/src$", "[root@host src]#", "me@host src %", "bash-5.2$".
    const std::string_view start = line.substr(0, line.find(';'));
    for (size_t at = 0; (at = start.find_first_of("$#%", at)) != start.npos; ++at) {
        if (at + 1 < line.size() && line[at + 1] != ' ') continue;
        const std::string_view prompt = start.substr(0, at);
        return prompt.empty() || prompt.find_first_of("@~ ") != prompt.npos ||
               contains(prompt, "sh-");
    }
    return false;
}

}  // namespace sonde::formats::scan
