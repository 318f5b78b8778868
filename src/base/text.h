// Small pieces of text that every layer words in the same way.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace sonde::base {

// The part of a path after its last slash.
std::string_view file_name(std::string_view path);

// The pieces between separators. One that ends the text has no empty piece after it.
std::vector<std::string_view> split(std::string_view text, std::string_view separator);

// Lower-case hexadecimal, as build ids are written.
std::string to_hex(std::string_view bytes);

// Decimal units and three significant digits: "512 B", "4.10 kB", "72.0 MB".
std::string format_bytes(double bytes);

// Three significant digits: "850 ns", "12.5 ms", "1.20 s", "754 s".
std::string format_duration(double nanoseconds);

// With thousands separated: "1,234,567".
std::string format_count(int64_t count);

}  // namespace sonde::base
