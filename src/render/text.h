// Names come from the profiled program and can hold any bytes. They pass through here on their way
// to every output.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/selection.h"

namespace sonde::render {

// Takes an output piece by piece, where it may be too large to hold.
using Sink = std::function<void(std::string_view)>;

// Passes the text on, and empties it, once it is long enough to be worth a write.
inline void flush_if_full(std::string& text, const Sink& sink) {
    constexpr size_t piece_size = 1 << 16;
    if (text.size() < piece_size) return;
    sink(text);
    text.clear();
}

// Valid UTF-8 on one line: invalid bytes, and those of control characters, become "\xNN".
std::string printable(std::string_view bytes);

// Printable text as a JSON string, with its quotes, and as XML text or an attribute's value.
std::string json_string(std::string_view bytes);
std::string xml_text(std::string_view bytes);

// The next five take printable text, and count a terminal's columns.
size_t columns(std::string_view text);
// The longest start that fits.
std::string_view head_of(std::string_view text, size_t width);
// Cuts out the middle if need be: the end of a name says the most.
std::string elide(std::string_view text, size_t width);
// Cuts off the end if need be, as suits a sentence or a line of source.
std::string cut_end(std::string_view text, size_t width);
// Breaks at spaces, and within a word that is longer than a line.
std::vector<std::string> wrap(std::string_view text, size_t width);

// Exactly, for programs: "1200", "0.25".
std::string format_exact(int64_t value, uint32_t decimals);
// For people: "1.20 s", "4.10 kB", "1,200". An estimate starts with "~".
std::string format_value(int64_t value, const analysis::Measure& measure);
std::string format_share(int64_t part, int64_t whole);
std::string format_size(int64_t bytes);
// A moment of a run, which may last days. --from and --to can read it.
std::string format_time(profile::Time time);
// "1 block", "1,200 blocks".
std::string format_plural(int64_t count, std::string_view noun);
// "<1ms", "<10ms" and so on, for a `profile::lifetime_class`.
std::string lifetime_label(size_t lifetime_class);

// As it would be typed into a shell.
std::string format_command(const std::vector<std::string>& words);

}  // namespace sonde::render
