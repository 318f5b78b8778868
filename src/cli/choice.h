// Options that take one of a few words.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sonde::cli {

using Words = std::vector<std::string_view>;

// The `name` of each row.
template <class Table>
Words names_in(const Table& table) {
    Words names;
    names.reserve(table.size());
    for (const auto& row : table) names.emplace_back(row.name);
    return names;
}

// For a table of formats: "flame (.svg), graph-svg".
template <class Table>
std::string with_endings(const Table& formats) {
    std::string text;
    for (const auto& format : formats) {
        text.append(text.empty() ? "" : ", ").append(format.name);
        if (!format.ending.empty()) text.append(" (").append(format.ending).append(")");
    }
    return text;
}

// "a, b or c".
std::string either_of(std::span<const std::string_view> words);

// The position of `text`. Throws a base::Error that lists the words, and names the nearest.
size_t choose(std::string_view option, std::string_view text,
              std::span<const std::string_view> words);

}  // namespace sonde::cli
