#include "render/terminal.h"

#include <fmt/core.h>

#include <algorithm>

#include "render/text.h"

namespace sonde::render {
namespace {

constexpr size_t column_gap = 2;

// Only the eight basic colours, which the user's theme keeps readable.
std::string_view escape_for(Style style) {
    switch (style) {
        case Style::heading:
        case Style::own:
            return "\x1b[1m";
        case Style::faint:
            return "\x1b[2m";
        case Style::place:
            return "\x1b[36m";
        case Style::warning:
            return "\x1b[1;33m";
        case Style::error:
            return "\x1b[1;31m";
        case Style::plain:
            break;
    }
    return "";
}

void shrink_to_fit(std::span<const Column> layout, std::vector<size_t>& widths, size_t room) {
    size_t used = 0;
    for (size_t& width : widths) {
        width = std::min(width, room);
        if (width > 0) used += column_gap + width;
    }
    for (; used > room; --used) {
        size_t* widest = nullptr;
        size_t most = 0;
        for (size_t i = 0; i < widths.size(); ++i) {
            if (layout[i].kind == Column::number || widths[i] <= 1) continue;
            // Indentation takes up much of its column, which so gets three times the room.
            const size_t claim = layout[i].kind == Column::indented   ? widths[i] / 3 + 1
                                 : layout[i].kind == Column::precious ? widths[i] * 2 / 3 + 1
                                                                      : widths[i];
            if (claim > most) {
                widest = &widths[i];
                most = claim;
            }
        }
        if (!widest) return;
        --*widest;
    }
}

std::string fit(const Cell& cell, Column::Kind kind, size_t width) {
    const std::string_view text = cell.text;
    if (!cell.shorter.empty() && columns(text) > width)
        return elide(printable(cell.shorter), width);
    const size_t indent = kind == Column::indented ? text.find_first_not_of(" |+0123456789") : 0;
    if (indent >= width) return elide(text, width);
    return std::string(text.substr(0, indent)) + elide(text.substr(indent), width - indent);
}

}  // namespace

void Page::put(std::string_view text, Style style) {
    const bool styled = terminal_.colour && style != Style::plain && !text.empty();
    if (styled) text_ += escape_for(style);
    text_ += text;
    if (styled) text_ += "\x1b[0m";
}

void Page::end_line() {
    text_.erase(text_.find_last_not_of(' ') + 1);
    text_ += '\n';
    ++line_count_;
}

void Page::line(const Row& cells) {
    size_t room = width();
    for (const Cell& cell : cells) {
        const std::string text = elide(printable(cell.text), room);
        room -= columns(text);
        put(text, cell.style);
    }
    end_line();
}

void Page::paragraph(const Cell& label, std::string_view text, size_t most_lines) {
    const size_t indent = columns(label.text);
    const size_t room = width() - std::min(indent, width() / 2);
    std::vector<std::string> lines = wrap(printable(text), room);
    if (lines.size() > most_lines) {
        lines[most_lines - 1] = elide(lines[most_lines - 1] + " .. " + lines.back(), room);
        lines.resize(most_lines);
    }
    for (size_t i = 0; i < lines.size(); ++i) {
        line({i == 0 ? label : Cell{std::string(indent, ' ')}, {lines[i]}});
    }
}

void Page::note(const Note& note) {
    constexpr size_t most_note_lines = 2;
    paragraph({fmt::format("{:<11}", note.label), Style::faint}, note.text, most_note_lines);
    notes_.push_back(note);
}

void Page::gap() {
    if (!text_.empty() && !text_.ends_with("\n\n")) end_line();
}

void Page::table(std::span<const Column> layout, std::vector<Row> rows) {
    std::vector<size_t> widths(layout.size());
    for (Row& row : rows) {
        row.resize(layout.size());
        for (size_t i = 0; i < row.size(); ++i) {
            row[i].text = printable(row[i].text);
            widths[i] = std::max(widths[i], columns(row[i].text));
        }
    }
    Row titles;
    for (size_t i = 0; i < layout.size(); ++i) {
        titles.push_back({printable(layout[i].title), Style::faint});
        if (widths[i] > 0) widths[i] = std::max(widths[i], columns(titles[i].text));
    }
    if (!rows.empty() &&
        std::ranges::any_of(titles, [](auto& cell) { return !cell.text.empty(); })) {
        rows.insert(rows.begin(), std::move(titles));
    }
    shrink_to_fit(layout, widths, width());

    for (const Row& row : rows) {
        for (size_t i = 0; i < row.size(); ++i) {
            if (widths[i] == 0) continue;
            const std::string text = fit(row[i], layout[i].kind, widths[i]);
            const size_t padding = widths[i] - columns(text);
            const size_t before = layout[i].kind == Column::number ? padding : 0;
            text_.append(column_gap + before, ' ');
            put(text, row[i].style);
            text_.append(padding - before, ' ');
        }
        end_line();
    }
}

void Page::warnings(std::span<const profile::Warning> warnings, size_t most_lines) {
    const Cell label{"warning: ", Style::warning};
    const size_t most_in_part = most_lines == SIZE_MAX ? SIZE_MAX : 3;
    const size_t first_line = line_count_;
    for (size_t i = 0; i < warnings.size(); ++i) {
        Page one(terminal_);
        one.paragraph(label, warnings[i].text, most_in_part);
        one.paragraph({std::string(label.text.size(), ' ')}, warnings[i].remedy, most_in_part);
        const size_t spare = i + 1 < warnings.size() ? 1 : 0;
        if (line_count_ - first_line + one.line_count_ + spare > most_lines) {
            line({label,
                  {fmt::format("{} more: `sonde report --view flat` shows them all.",
                               warnings.size() - i)}});
            return;
        }
        text_ += one.text_;
        line_count_ += one.line_count_;
    }
}

}  // namespace sonde::render
