// Text laid out for a terminal of a given width. Everything given to it is made printable.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profile/run.h"

namespace sonde::render {

struct Terminal {
    size_t width = 120;
    bool colour = false;
};

enum class Style { plain, heading, faint, own, place, warning, error };

struct Cell {
    std::string text;
    Style style = Style::plain;
    std::string shorter;  // In a table, what to show if `text` would be cut.
};
using Row = std::vector<Cell>;

struct Column {
    // Numbers align right and are never cut. Indented text keeps its leading spaces, '|' and '+'.
    // Precious text is cut only after other text has become much shorter.
    enum Kind { number, text, indented, precious };
    std::string title;
    Kind kind = text;
};

// A fact about a run.
struct Note {
    std::string label;  // Empty where it goes on from the one before.
    std::string text;
};

class Page {
public:
    explicit Page(const Terminal& terminal) : terminal_(terminal) {}

    // Cells side by side. The last is cut to fit.
    void line(const Row& cells);
    // Wrapped, with the later lines indented as far as the label is wide.
    void paragraph(const Cell& label, std::string_view text, size_t most_lines = SIZE_MAX);
    // A short paragraph, whose label is in the column of a view's heading.
    void note(const Note& note);
    // An empty line, unless the page is empty or ends with one.
    void gap();
    // The widest text is cut until the table fits. Columns without text are left out, and so is
    // the row of titles if there are none.
    void table(std::span<const Column> columns, std::vector<Row> rows);
    // What does not fit in `most_lines` is counted instead.
    void warnings(std::span<const profile::Warning> warnings, size_t most_lines = SIZE_MAX);

    size_t width() const { return terminal_.width; }
    size_t line_count() const { return line_count_; }
    const std::string& text() const { return text_; }
    // As they were given, for other media than a terminal.
    const std::vector<Note>& notes() const { return notes_; }

private:
    void put(std::string_view text, Style style);
    void end_line();

    Terminal terminal_;
    std::string text_;
    std::vector<Note> notes_;
    size_t line_count_ = 0;
};

}  // namespace sonde::render
