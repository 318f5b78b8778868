// A column shows the highest value within its stretch of the clock, so no spike falls between two.
#include "render/chart.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/arithmetic.h"
#include "render/moments.h"

namespace sonde::render {
namespace {

using analysis::Timeline;
using Series = std::vector<int64_t>;  // By column.

constexpr size_t label_width = 11;
constexpr size_t widest_chart = 100;
constexpr size_t main_height = 12;
constexpr size_t small_height = 4;
// Under a resident size of more than so many times its own, a heap would look flat.
constexpr double most_ratio = 3;
constexpr size_t most_mark_names = 26;

class Axis {
public:
    Axis(const Timeline& timeline, profile::Clock clock, size_t page_width)
        // A process that starts a moment after the recording gets round labels.
        : start_(timeline.points.front().position <
                         timeline.points.back().position / int64_t{widest_chart}
                     ? 0
                     : timeline.points.front().position),
          length_(analysis::difference(timeline.points.back().position, start_)),
          width_(std::min(page_width - label_width - 3, widest_chart)),
          clock_(clock) {}

    size_t width() const { return width_; }

    size_t column_of(int64_t position) const {
        const double part = analysis::share(analysis::difference(position, start_), length_);
        const auto width = static_cast<double>(width_);
        return static_cast<size_t>(std::clamp(part * width, 0.0, width - 1));
    }

    // Each value holds until the next.
    template <class Row, class Value>
    Series sample(const std::vector<Row>& rows, Value value_of) const {
        Series series(width_);
        for (size_t i = 0; i < rows.size(); ++i) {
            const size_t first = column_of(rows[i].position);
            const size_t end = i + 1 < rows.size() ? column_of(rows[i + 1].position) : width_;
            for (size_t column = first; column < std::max(end, first + 1); ++column) {
                series[column] = std::max(series[column], value_of(rows[i]));
            }
        }
        return series;
    }

    std::string labels() const {
        std::string text(width_, ' ');
        const size_t count = width_ >= 70 ? 4 : 2;
        for (size_t i = 0; i <= count; ++i) {
            int64_t position = start_;
            analysis::add(position, i == count ? length_ : length_ / int64_t(count) * int64_t(i));
            std::string label = clock_ == profile::Clock::bytes ? format_size(position)
                                                                : format_moment(clock_, position);
            if (clock_ == profile::Clock::instructions) label.resize(label.rfind(' '));
            const size_t column = i * width_ / count;
            text.replace(
                std::min(column - std::min(column, label.size() / 2), width_ - label.size()),
                label.size(), label);
        }
        return text;
    }

private:
    int64_t start_;
    int64_t length_;
    size_t width_;
    profile::Clock clock_;
};

// Rows of characters, the lowest first.
class Canvas {
public:
    Canvas(size_t width, size_t height, int64_t top)
        : rows_(height, std::string(width, ' ')), top_(top) {}

    // A dot is half a row.
    void fill(size_t column, int64_t value, char full, char half) {
        if (value <= 0) return;
        const size_t halves = std::max<size_t>(level(value, 2 * rows_.size()), 1);
        for (size_t row = 0; 2 * row < halves; ++row) {
            rows_[row][column] = 2 * row + 1 == halves ? half : full;
        }
    }

    void trace(const Series& series) {
        for (size_t column = 0; column < series.size(); ++column) {
            if (series[column] <= 0) continue;
            const size_t halves = std::max<size_t>(level(series[column], 2 * rows_.size()), 1);
            char& cell = rows_[(halves - 1) / 2][column];
            if (cell != '#' && cell != '@') cell = '-';
        }
    }

    void add_to(Page& page) const {
        for (size_t row = rows_.size(); row-- > 0;) {
            const bool is_top = row + 1 == rows_.size();
            const bool is_middle = rows_.size() >= main_height && 2 * (row + 1) == rows_.size();
            const std::string label =
                is_top || is_middle ? format_size(top_ / (is_top ? 1 : 2)) : "";
            Row cells = {{fmt::format("{:>{}} |", label, label_width - 2), Style::faint}};
            for (const char cell : rows_[row]) {
                const Style style = cell == '-'                  ? Style::place
                                    : cell == '#' || cell == '@' ? Style::warning
                                                                 : Style::plain;
                if (cells.back().style != style) cells.push_back({"", style});
                cells.back().text += cell;
            }
            page.line(cells);
        }
    }

private:
    size_t level(int64_t value, size_t levels) const {
        const double part = std::clamp(analysis::share(value, top_), 0.0, 1.0);
        return static_cast<size_t>(std::lround(part * static_cast<double>(levels)));
    }

    std::vector<std::string> rows_;
    int64_t top_;
};

// Puts a letter for each name on the axis, and returns the key to them.
std::string place_marks(const Timeline& timeline, const Axis& axis, std::string& line) {
    struct Name {
        const Timeline::Mark* first = nullptr;
        size_t count = 0;
    };
    std::vector<Name> names;
    size_t unlisted = 0;
    for (const Timeline::Mark& mark : timeline.marks) {
        const size_t index =
            std::ranges::find(names, mark.name, [](const Name& name) { return name.first->name; }) -
            names.begin();
        if (index == names.size() && index < most_mark_names) names.push_back({&mark});
        const bool is_listed = index < names.size();
        ++(is_listed ? names[index].count : unlisted);
        const char letter = is_listed ? static_cast<char>('a' + index) : '*';
        char& cell = line[axis.column_of(mark.position)];
        cell = cell == '-' || cell == letter ? letter : '*';
    }
    std::string key;
    for (size_t i = 0; i < names.size(); ++i) {
        key += fmt::format("{}{}: {} ({}{})", i == 0 ? "" : ", ", static_cast<char>('a' + i),
                           elide(printable(names[i].first->name), 40),
                           names[i].count > 1 ? fmt::format("{} times from ", names[i].count) : "",
                           format_time(names[i].first->time));
    }
    if (line.find('*') != line.npos) key += ", *: several";
    return unlisted == 0 ? key : fmt::format("{}, and {} more", key, unlisted);
}

}  // namespace

void add_chart(Page& page, const Timeline& timeline, profile::Clock clock, size_t chosen) {
    const Axis axis(timeline, clock, page.width());
    const auto height_of = [](const analysis::Snapshot& point) {
        return analysis::difference(point.total(), point.extra);
    };
    const Series area = axis.sample(timeline.points, height_of);
    const Series resident = axis.sample(timeline.resident, [](auto& row) { return row.bytes; });
    const int64_t area_top = std::ranges::max(area);
    const int64_t resident_top = std::ranges::max(resident);
    const bool is_apart =
        static_cast<double>(resident_top) > most_ratio * static_cast<double>(area_top);

    Canvas canvas(axis.width(), main_height,
                  is_apart ? area_top : std::max(area_top, resident_top));
    for (size_t column = 0; column < area.size(); ++column)
        canvas.fill(column, area[column], ':', '.');
    for (const auto& [index, symbol] : {std::pair(timeline.peak, '#'), std::pair(chosen, '@')}) {
        if (symbol == '@' && chosen == timeline.peak) break;
        const analysis::Snapshot& point = timeline.points[index];
        canvas.fill(axis.column_of(point.position), std::max<int64_t>(height_of(point), 1), symbol,
                    symbol);
    }
    if (is_apart) {
        Canvas above(axis.width(), small_height, resident_top);
        above.trace(resident);
        above.add_to(page);
        page.line({{fmt::format("{:>{}}", "0 B +", label_width), Style::faint}});
    } else {
        canvas.trace(resident);
    }
    canvas.add_to(page);

    std::string line(axis.width(), '-');
    const std::string marks = place_marks(timeline, axis, line);
    const std::string indent(label_width, ' ');
    page.line({{fmt::format("{:>{}}", "0 B +", label_width), Style::faint}, {line}});
    page.line({{indent + axis.labels(), Style::faint}});
    std::string key = timeline.pool == profile::Pool::heap ? ": heap" : ": mapped";
    if (timeline.options.stacks) key += " and stacks";
    key += chosen == timeline.peak ? "   # peak" : "   # peak   @ chosen";
    if (resident_top > 0) key += is_apart ? "   - resident, on its own scale" : "   - resident";
    if (clock == profile::Clock::bytes) key += "   time in bytes allocated and freed";
    if (clock == profile::Clock::instructions) key += "   time in instructions";
    page.paragraph({indent}, key);
    page.paragraph({fmt::format("{:>{}}", "marks ", label_width), Style::faint}, marks);
}

}  // namespace sonde::render
