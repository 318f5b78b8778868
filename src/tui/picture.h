// What a screen shows, as plain data.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "render/terminal.h"

namespace sonde::tui {

struct Size {
    size_t width = 80;
    size_t height = 24;

    bool operator==(const Size&) const = default;
};

struct Span {
    std::string text;  // Printable.
    render::Style style = render::Style::plain;
    bool is_match = false;
};

struct Line {
    std::vector<Span> spans;
    bool is_reversed = false;  // Across the whole width.

    // Makes the text printable.
    Line& add(std::string_view text, render::Style style = render::Style::plain);
    // Adds spaces up to a column.
    Line& pad(size_t column);
    // Drops that many columns from its start.
    void shift(size_t count);

    std::string text() const;
    size_t width() const;
};

struct Picture {
    std::vector<Line> rows;  // From the top. One that is too wide is cut at the edge.
    size_t caret_row = 0;
    size_t caret_column = 0;
    bool shows_caret = false;
};

// The lines of a view that `render::Page` made, with its colours as styles.
std::vector<Line> lines_of_page(std::string_view text);

}  // namespace sonde::tui
