// Instruments' "Deep Copy" of a call tree: columns parted by tabs, the last a name that is indented
// by its depth. Every figure is rounded, so the rows do not quite add up.
#include <cmath>
#include <vector>

#include "base/error.h"
#include "formats/import/gaps.h"
#include "formats/import/limits.h"
#include "formats/import/readers.h"
#include "formats/import/scan.h"
#include "formats/import/tally.h"

namespace sonde::formats {
namespace deep_copy {
namespace {

bool is_heading(std::string_view line) {
    line = scan::trim(line);
    return line.ends_with("\tSymbol Name") || line.ends_with("\tSymbol Names");
}

struct Figure {
    long double value = 0;
    long double error = 0;  // The most that rounding can have changed it by.
    std::string unit;
};

// "4273.0ms 99.9%", "1,25 s", "532 cycles", "84,671", or "-" for nothing.
std::optional<Figure> parse_figure(std::string_view text, std::string_view default_unit = {}) {
    text = scan::trim(text);
    if (text == "-") return Figure();
    std::string digits(text.substr(0, text.find_first_not_of("0123456789.,")));
    text.remove_prefix(digits.size());
    // Units have at most two decimals, so a mark before three digits parts the thousands.
    const size_t mark = digits.find_last_of(".,");
    size_t decimals = mark == digits.npos ? 0 : digits.size() - mark - 1;
    if (decimals == 3 && digits[mark] == ',') decimals = 0;
    std::erase_if(digits, [](char c) { return !scan::is_digit(c); });
    const auto number = scan::to_number(digits);
    if (!number) return std::nullopt;

    while (scan::take_prefix(text, "\u00a0") || scan::take_prefix(text, "\u202f")) continue;
    const std::string_view word = scan::take_word(text);
    Unit unit = find_unit(word.empty() || word.ends_with('%') ? default_unit : word);
    const long double step = unit.factor / std::pow(10.0L, decimals);
    return Figure{*number * step, step > 1 ? step / 2 : 0, std::move(unit.name)};
}

class Reader {
public:
    explicit Reader(Lines& lines) : lines_(lines) {}

    profile::Profile read() && {
        for (std::string_view line; lines_.next(line);) {
            if (is_heading(line)) {
                read_heading(line);
            } else if (columns_ > 0 && !scan::trim(line).empty() && !read_row(line) &&
                       !scan::is_chatter(line)) {
                if (!lines_.is_unfinished()) lines_.fail("a row lacks a figure or its name");
                builder_.mark_cut(lines_.name(), fmt::format("line {}", lines_.number()));
            }
        }
        close_rows(0);
        return std::move(builder_).finish();
    }

private:
    struct Row {
        size_t indent = 0;
        profile::StackId stack{};
        Figure total;
        std::optional<Figure> self;
        Figure below;           // The sum of its children.
        long double count = 0;  // Less its children's.
    };

    void read_heading(std::string_view line) {
        close_rows(0);
        line = scan::trim(line);
        for (columns_ = 0; !line.empty(); ++columns_) {
            std::string_view name = scan::trim(scan::take_until(line, '\t'));
            if (name == "Count") count_column_ = columns_;
            if (!name.starts_with("Self") || name.ends_with('%')) continue;
            self_column_ = columns_;
            scan::take_until(name, '(');  // "Self (ms)"
            self_unit_ = scan::take_until(name, ')');
        }
    }

    bool read_row(std::string_view line) {
        Row row;
        for (size_t column = 0; column + 1 < columns_; ++column) {
            const std::string_view cell = scan::take_until(line, '\t');
            if (column != 0 && column != self_column_ && column != count_column_) continue;
            const auto figure = parse_figure(cell, column == self_column_ ? self_unit_ : "");
            if (!figure) return false;
            if (column == 0) row.total = *figure;
            if (column == self_column_) row.self = figure;
            if (column == count_column_) row.count = figure->value;
        }
        const std::string_view name = scan::trim(line);
        if (name.empty()) return false;
        check_unit(row.total);
        row.indent = line.find_first_not_of(" \t");
        close_rows(row.indent);
        if (open_.size() >= deepest_stack) lines_.fail(too_deep());
        if (!open_.empty()) {
            Row& parent = open_.back();
            row.stack = parent.stack;
            parent.below.value += row.total.value;
            parent.below.error += row.total.error;
            parent.count -= row.count;
        }
        row.stack = builder_.stack(row.stack, builder_.frame(name));
        open_.push_back(std::move(row));
        return true;
    }

    void check_unit(const Figure& total) {
        if (total.value == 0) return;
        if (!metric_) {
            const std::string& unit = total.unit;
            if (unit != "ns" && unit != "bytes" && unit != "cycles" && unit != "count") {
                lines_.fail("a weight is in an unknown unit");
            }
            unit_ = unit;
            metric_ = builder_.metric(unit == "ns"      ? "time"
                                      : unit == "count" ? "weight"
                                                        : unit,
                                      unit == "cycles" ? "count" : unit);
        }
        if (total.unit != unit_) lines_.fail("a weight's unit does not go with those above it");
    }

    // A row keeps what neither it nor its children account for: they may be hidden, or cut off.
    void close_rows(size_t indent) {
        for (; !open_.empty() && open_.back().indent >= indent; open_.pop_back()) {
            const Row& row = open_.back();
            const Figure self = row.self.value_or(Figure());
            const long double rest = row.total.value - row.below.value - self.value;
            const long double error = row.total.error + row.below.error + self.error;
            if (self.value > 0 && -rest > error + row.total.value / 10) {
                lines_.fail(
                    "the rows above weigh more than their caller. If Invert Call Tree was on, "
                    "copy the tree again without it");
            }
            if (row.self && rest > error + open_.front().total.value / 1000) {
                builder_.warn(
                    "missing-rows",
                    fmt::format("{} lacks some rows: they were hidden, or it is cut short. "
                                "Their cost counts as their callers' own.",
                                lines_.name()));
            }
            const bool is_bare_leaf = !row.self && row.below.value == 0;
            const long double own = self.value + (rest > error || is_bare_leaf ? rest : 0);
            if (metric_) add(row.stack, *metric_, own);
            if (row.count > 0) add(row.stack, builder_.metric("count", "count"), row.count);
        }
    }

    void add(profile::StackId stack, profile::MetricId metric, long double value) {
        if (value > 0 &&
            !tally_.add({.thread = thread_, .stack = stack, .metric = metric}, std::rint(value))) {
            lines_.fail(Tally::overflow);
        }
    }

    Lines& lines_;
    Builder builder_{"instruments", profile::Clock::none};
    Tally tally_{builder_};
    profile::ThreadId thread_ = builder_.thread();
    std::optional<profile::MetricId> metric_;
    std::string unit_;
    size_t columns_ = 0;
    std::optional<size_t> self_column_;
    std::optional<size_t> count_column_;
    std::string self_unit_;
    std::vector<Row> open_;  // The last row and its callers.
};

}  // namespace
}  // namespace deep_copy

bool is_instruments(std::string_view head) {
    while (!head.empty()) {
        if (deep_copy::is_heading(scan::take_until(head, '\n'))) return true;
    }
    return false;
}

profile::Profile read_instruments(Lines& lines) { return deep_copy::Reader(lines).read(); }

}  // namespace sonde::formats
