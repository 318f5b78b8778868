#include "render/check/stack_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "render/text.h"

namespace sonde::render {
namespace {

// What a folded stretch keeps at each end, and the least that is worth leaving out.
constexpr size_t kept_at_ends = 2;
constexpr size_t least_folded = 3;
constexpr size_t longest_source_line = 160;

struct RepeatedFrame {
    const ShownFrame* frame = nullptr;
    size_t times = 1;
    bool is_shown = true;
};

std::vector<RepeatedFrame> join_repeats(std::span<const ShownFrame> frames) {
    std::vector<RepeatedFrame> rows;
    for (const ShownFrame& frame : frames) {
        if (!rows.empty() && rows.back().frame->name == frame.name &&
            rows.back().frame->place == frame.place) {
            ++rows.back().times;
        } else {
            rows.push_back({&frame});
        }
    }
    return rows;
}

void fold_library_code(std::vector<RepeatedFrame>& rows) {
    for (size_t start = 0, end = 0; start < rows.size(); start = ++end) {
        while (end < rows.size() && !rows[end].frame->is_own) ++end;
        if (end - start < 2 * kept_at_ends + least_folded) continue;
        for (size_t i = start + kept_at_ends; i < end - kept_at_ends; ++i) rows[i].is_shown = false;
    }
}

void add_source_line(Page& page, uint32_t number, std::string text) {
    std::ranges::replace(text, '\t', ' ');
    text.erase(0, text.find_first_not_of(' '));
    if (text.empty()) return;
    page.line({{fmt::format("{:>9} | ", number), Style::faint},
               {elide(printable(text), longest_source_line)}});
}

// The place is worth more than the name.
void add_frame_line(Page& page, const RepeatedFrame& row, bool is_first) {
    const ShownFrame& frame = *row.frame;
    const std::string_view start = is_first ? "   at " : "   by ";
    const std::string place = frame.place.empty() ? "" : " (" + printable(frame.place) + ')';
    const std::string times = row.times > 1 ? fmt::format(", {} times", row.times) : "";
    const size_t taken = start.size() + columns(place) + times.size();
    const size_t room = std::max(page.width() - std::min(page.width(), taken), page.width() / 3);
    page.line({{std::string(start), Style::faint},
               {elide(printable(frame.name), room), frame.is_own ? Style::own : Style::plain},
               {place, frame.is_own ? Style::place : Style::faint},
               {times, Style::faint}});
    if (frame.source) add_source_line(page, frame.line, *frame.source);
}

}  // namespace

void add_error_stack(Page& page, std::span<const ShownFrame> frames, bool folds, size_t limit) {
    std::vector<RepeatedFrame> rows = join_repeats(frames);
    const auto own = std::ranges::find_if(rows, [](auto& row) { return row.frame->is_own; });
    if (folds && own != rows.end()) fold_library_code(rows);
    size_t shown = 0;
    for (RepeatedFrame& row : rows) row.is_shown = row.is_shown && shown++ < limit;
    if (own != rows.end()) own->is_shown = true;

    size_t hidden = 0;
    const auto count_hidden = [&] {
        if (hidden == 0) return;
        const std::string count = format_plural(static_cast<int64_t>(hidden), "more call");
        page.line({{"      ... " + count, Style::faint}});
        hidden = 0;
    };
    for (const RepeatedFrame& row : rows) {
        if (!row.is_shown) {
            hidden += row.times;
            continue;
        }
        count_hidden();
        add_frame_line(page, row, &row == &rows.front());
    }
    count_hidden();
}

}  // namespace sonde::render
