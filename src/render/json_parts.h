// Pieces of JSON text. A document tree for 50,000 functions takes longer to build than the rest of
// the report.
#pragma once

#include <fmt/core.h>

#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "analysis/functions.h"
#include "profile/profile.h"

namespace sonde::render {

// The items on one line, without brackets. `item` gives a row's JSON.
template <class Rows, class Item>
std::string joined(const Rows& rows, Item item) {
    std::string text;
    for (const auto& row : rows) text += (text.empty() ? "" : ", ") + item(row);
    return text;
}

// An array with one value on each line, for a key that is `level` objects deep.
template <class Rows, class Item>
std::string json_array(const Rows& rows, Item item, size_t level = 1) {
    const std::string indent(2 * level, ' ');
    std::string text = "[";
    std::string_view separator = "\n  ";
    for (const auto& row : rows) {
        text += std::exchange(separator, ",\n  ");
        text += indent;
        text += item(row);
    }
    return std::move(text) + (rows.empty() ? "]" : '\n' + indent + ']');
}

// A key that follows another.
inline std::string json_key(std::string_view key, std::string_view value, size_t level = 1) {
    return fmt::format(",\n{:{}}\"{}\": {}", "", 2 * level, key, value);
}

// The keys "function", "file", "line" and "module", without braces.
std::string place_keys(const profile::Profile& profile, const profile::SourceLine& line);

std::string stack_json(const profile::Profile& profile, std::span<const profile::SourceLine> lines);
// The keys "name", "module", "file", "line", "self" and "total", without braces.
std::string function_keys(const profile::Profile& profile, const analysis::FunctionCost& row,
                          const analysis::Measure& measure);

std::string warning_json(const profile::Warning& warning);

}  // namespace sonde::render
