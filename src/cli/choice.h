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

// "a, b or c".
std::string either_of(std::span<const std::string_view> words);

// The position of `text`. Throws a base::Error that lists the words, and names the nearest.
size_t choose(std::string_view option, std::string_view text,
              std::span<const std::string_view> words);

}  // namespace sonde::cli
