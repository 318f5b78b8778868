#include "tui/pane.h"

#include <algorithm>

namespace sonde::tui {

void Pane::fit(Size shown) {
    const bool is_first = height_ == 0;
    height_ = std::max<size_t>(shown.height, 1);
    shown_width_ = shown.width;
    chosen_ = std::min(chosen_, std::max<size_t>(size(), 1) - 1);
    if (is_first) {
        top_ = 0;
        jump_to(chosen_);
    }
    top_ = std::min(top_, size() - std::min(size(), height_));
    top_ = std::clamp(top_, chosen_ - std::min(chosen_, height_ - 1), chosen_);
}

bool Pane::move(Key pressed) {
    constexpr size_t sideways_step = 8;
    const auto go = [&](bool is_down, size_t count, bool scrolls) {
        const auto step = [&](size_t from) {
            return is_down ? from + count : from - std::min(from, count);
        };
        if (scrolls || !has_cursor()) top_ = step(top_);
        chosen_ = has_cursor() ? step(chosen_) : std::min(top_, size() - std::min(size(), height_));
        fit({shown_width_, height_});
        return true;
    };
    switch (pressed) {
        case key::down:
        case 'j':
            return go(true, 1, false);
        case key::up:
        case 'k':
            return go(false, 1, false);
        case key::page_down:
        case key::control('F'):
        case ' ':
            return go(true, height_, true);
        case key::page_up:
        case key::control('B'):
        case 'b':
            return go(false, height_, true);
        case key::end:
        case 'G':
            return go(true, size(), true);
        case key::home:
        case 'g':
            return go(false, size(), true);
        case key::right:
        case 'l':
            // Only while there is something to see there.
            for (size_t i = top_; i < std::min(size(), top_ + height_); ++i) {
                if (row(i).width() <= shown_width_) continue;
                sideways_ += sideways_step;
                break;
            }
            return true;
        case key::left:
        case 'h':
            sideways_ -= std::min(sideways_, sideways_step);
            return true;
        default:
            return false;
    }
}

void Pane::jump_to(size_t index) {
    chosen_ = index;
    // Near the lower edge, what follows a row would be hidden.
    if (index < top_ || index >= top_ + height_ - height_ / 8) {
        top_ = index - std::min(index, height_ / 2);
    }
}

void Pane::return_to(size_t index, size_t first_shown) {
    chosen_ = index;
    top_ = first_shown;
}

void Pane::show_down_to(size_t index) {
    if (index >= top_ + height_) top_ = std::min(chosen_, index + 1 - height_);
}

std::optional<size_t> Pane::find(const Query& query, size_t from, bool backwards) const {
    const size_t count = size();
    for (size_t step = 0; step < count; ++step) {
        const size_t index = (from + (backwards ? count - step : step)) % count;
        if (matches(index, query)) return index;
    }
    return std::nullopt;
}

}  // namespace sonde::tui
