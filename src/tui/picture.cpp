#include "tui/picture.h"

#include <algorithm>

#include "base/text.h"
#include "render/text.h"

namespace sonde::tui {
namespace {

// The reverse of `escape_for` in render/terminal.cpp.
render::Style style_of_code(std::string_view code) {
    if (code == "1") return render::Style::heading;
    if (code == "2") return render::Style::faint;
    if (code == "36") return render::Style::place;
    if (code == "1;31") return render::Style::error;
    return code == "1;33" ? render::Style::warning : render::Style::plain;
}

Line line_of_page(std::string_view text) {
    constexpr std::string_view introducer = "\x1b[";
    Line line;
    render::Style style = render::Style::plain;
    while (true) {
        const size_t start = text.find(introducer);
        const size_t end = start == text.npos ? start : text.find('m', start);
        if (end == text.npos) return line.add(text, style);
        line.add(text.substr(0, start), style);
        style = style_of_code(text.substr(0, end).substr(start + introducer.size()));
        text.remove_prefix(end + 1);
    }
}

}  // namespace

Line& Line::add(std::string_view text, render::Style style) {
    if (!text.empty()) spans.push_back({render::printable(text), style});
    return *this;
}

Line& Line::pad(size_t column) { return add(std::string(column - std::min(column, width()), ' ')); }

void Line::shift(size_t count) {
    for (Span& span : spans) {
        const std::string_view head = render::head_of(span.text, count);
        count -= render::columns(head);
        span.text.erase(0, head.size());
        if (span.text.empty()) continue;
        // The edge runs through a wide character.
        if (count > 0) span.text.replace(0, render::head_of(span.text, 2).size(), " ");
        return;
    }
}

std::string Line::text() const {
    std::string whole;
    for (const Span& span : spans) whole += span.text;
    return whole;
}

size_t Line::width() const {
    size_t count = 0;
    for (const Span& span : spans) count += render::columns(span.text);
    return count;
}

std::vector<Line> lines_of_page(std::string_view text) {
    std::vector<Line> lines;
    for (const std::string_view line : base::split(text, "\n")) lines.push_back(line_of_page(line));
    return lines;
}

}  // namespace sonde::tui
