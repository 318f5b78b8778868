#include "tui/layout.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "render/heading.h"
#include "render/metric_text.h"
#include "render/text.h"

namespace sonde::tui {
namespace {

using render::Style;

size_t room_after(const Line& line, size_t width) { return width - std::min(width, line.width()); }

// Unlike a name, a sentence is cut at its end.
std::string cut_sentence(std::string_view text, size_t width) {
    return render::cut_end(render::printable(text), width);
}

void add_at_right(Line& line, std::string_view text, size_t width) {
    const size_t needed = render::columns(text) + 1;
    if (needed < room_after(line, width)) line.pad(width - needed).add(text);
}

// What changes the meaning of the figures comes before their total, which may be cut.
std::string describe_costs(const Session& session, size_t room) {
    const analysis::Selection& selection = session.selection();
    const analysis::Measure& measure = session.measure();
    if (selection.measures().empty()) return "Nothing was measured";
    std::string limits = render::describe_filter(selection);
    if (session.has_estimates()) limits += ", estimated stacks";
    std::string whole = render::describe_measure(selection, measure) + limits;
    if (render::columns(render::printable(whole)) <= room) return whole;
    return fmt::format("{}: {}{}", measure.name, render::format_value(measure.total, measure),
                       limits);
}

Line title_line(const Session& session, const Pane& pane, size_t width) {
    Line line{.is_reversed = true};
    const std::string title = render::printable(pane.title());
    if (!pane.shows_costs()) return line.add(" " + cut_sentence(title, width - 1), Style::heading);
    line.add(" " + render::elide(title, std::max<size_t>(width * 2 / 5, 18)), Style::heading);
    const size_t room = room_after(line.add(" | "), width);
    line.add(cut_sentence(describe_costs(session, room), room));
    const render::ViewOptions& options = session.subject().options;
    if (options.files.size() == 1 && options.files.front() != "-") {
        add_at_right(line, render::printable(base::file_name(options.files.front())), width);
    }
    return line;
}

Line warning_line(std::string_view text, std::string_view more, size_t width) {
    Line line;
    line.add("warning: ", Style::warning);
    const size_t room = room_after(line, width);
    if (room < 2 * more.size()) more = "";
    return line.add(cut_sentence(text, room - more.size())).add(more, Style::warning);
}

std::vector<Line> name_lines(const profile::Profile& profile, const profile::SourceLine& subject,
                             Size size) {
    const profile::Function& function = profile.functions[subject.function];
    std::string place = subject.file != profile::FileId::unknown
                            ? profile.files[subject.file]
                            : profile.modules[function.module].path;
    if (subject.line != 0) place += fmt::format(":{}", subject.line);
    if (place == function.name) place.clear();
    place = render::printable(place);
    const std::string name = render::printable(function.name);
    const size_t room = size.width * size.height;
    if (render::columns(name) + render::columns(place) + 2 > room) {
        place = std::string(base::file_name(place));
    }

    std::vector<Line> lines(size.height);
    const size_t place_width = std::min(render::columns(place) + 2, size.width / 2);
    std::string_view rest = name;
    for (size_t i = 0; i < lines.size(); ++i) {
        const bool is_last = i + 1 == lines.size();
        const std::string_view head = render::head_of(rest, size.width);
        lines[i].add(is_last ? render::elide(rest, size.width - place_width) : std::string(head));
        rest.remove_prefix(head.size());
    }
    Line& last = lines.back();
    if (last.width() > 0) last.add("  ");
    last.add(render::elide(place, room_after(last, size.width)), Style::place);
    return lines;
}

// As many whole hints as fit.
Line hint_line(const Pane& pane, const Prompt& prompt, size_t width) {
    const size_t at = pane.has_cursor() ? pane.chosen() : pane.top();
    const std::string position = pane.size() == 0 ? "" : fmt::format("{}/{}", at + 1, pane.size());
    std::string hints =
        fmt::format(" ? help  q {}  {}", prompt.can_go_back ? "back" : "quit", pane.hints());
    while (hints.size() + position.size() + 3 > width && hints.rfind("  ") != hints.npos) {
        hints.erase(hints.rfind("  "));
    }
    Line line{.is_reversed = true};
    add_at_right(line.add(hints), position, width);
    return line;
}

// They lie over the picture's last lines, so that nothing moves.
std::vector<Line> prompt_lines(const Pane& pane, const Prompt& prompt, Size size) {
    if (prompt.search) {
        Line line;
        line.add("/" + *prompt.search);
        line.shift(line.width() + 1 - std::min(line.width() + 1, size.width));
        return {line};
    }
    if (prompt.message.empty()) return {hint_line(pane, prompt, size.width)};
    std::vector<Line> lines;
    for (const std::string& text : render::wrap(render::printable(prompt.message), size.width)) {
        lines.emplace_back().add(text, Style::warning);
    }
    lines.resize(std::clamp<size_t>(size.height / 3, 1, lines.size()));
    return lines;
}

}  // namespace

Layout lay_out(const Session& session, const Pane& pane, Size size) {
    Layout layout{.profile = &session.profile()};
    if (size.height >= 3) layout.above.push_back(title_line(session, pane, size.width));
    const std::vector<profile::Warning>& warnings = session.warnings();
    if (size.height >= 5 && pane.shows_costs() && !warnings.empty()) {
        const std::string more =
            warnings.size() == 1 ? " (w: more)" : fmt::format(" (w: all {})", warnings.size());
        layout.above.push_back(warning_line(warnings.front().text, more, size.width));
    }
    if (size.height >= 6 && !pane.warning().empty()) {
        layout.above.push_back(warning_line(pane.warning(), "", size.width));
    }
    if (const auto titles = pane.column_titles(); titles && size.height >= 7) {
        layout.above.push_back(*titles);
    }
    if (pane.shows_costs()) layout.name_height = size.height >= 20 ? 2 : size.height >= 10 ? 1 : 0;
    const size_t prompt_height = size.height >= 2 ? 1 : 0;
    const size_t rule_height = layout.name_height > 1 ? 1 : 0;
    layout.body_height =
        size.height - layout.above.size() - rule_height - layout.name_height - prompt_height;
    return layout;
}

Picture compose(const Layout& layout, const Pane& pane, const Query& query, const Prompt& prompt,
                Size size) {
    Picture picture{layout.above};
    std::vector<Line>& rows = picture.rows;
    picture.caret_row = rows.size() + pane.chosen() - pane.top();
    for (size_t i = pane.top(); i < std::min(pane.size(), pane.top() + layout.body_height); ++i) {
        Line& row = rows.emplace_back(pane.row(i));
        const bool is_match = !query.text().empty() && pane.matches(i, query);
        if (is_match) query.mark(row);
        row.is_reversed = i == pane.chosen() && (pane.has_cursor() || is_match);
    }
    if (pane.size() == 0) {
        rows.emplace_back().add(pane.shows_costs() ? "  No function has any of this cost."
                                                   : "  There is nothing to show.");
    }
    rows.resize(layout.above.size() + layout.body_height);
    if (layout.name_height > 1) rows.emplace_back().add(std::string(size.width, '-'), Style::faint);
    if (const auto subject = pane.subject(); subject && layout.name_height > 0) {
        for (Line& line : name_lines(*layout.profile, *subject, {size.width, layout.name_height})) {
            rows.push_back(std::move(line));
        }
    }
    if (size.height < 2 && !prompt.search) return picture;

    const std::vector<Line> last = prompt_lines(pane, prompt, size);
    rows.resize(size.height - last.size());
    rows.insert(rows.end(), last.begin(), last.end());
    if (prompt.search) {
        picture.caret_row = size.height - 1;
        picture.caret_column = rows.back().width();
        picture.shows_caret = true;
        if (!prompt.message.empty()) rows.back().add("  (" + prompt.message + ")", Style::warning);
    }
    return picture;
}

}  // namespace sonde::tui
