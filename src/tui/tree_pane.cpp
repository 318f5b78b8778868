#include "tui/tree_pane.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "render/heading.h"
#include "render/names.h"
#include "render/text.h"

namespace sonde::tui {

using analysis::Towards;
using profile::FunctionId;
using render::Style;

TreePane::TreePane(Session& session, Kind kind)
    : session_(session),
      kind_(kind),
      towards_(kind == Kind::top_down ? Towards::callees : Towards::callers) {}

void TreePane::refresh(size_t width) {
    width_ = width;
    if (outline_ && version_ == session_.version()) return;
    // Someone who has not left the first row wants to see what is now the costliest.
    const analysis::CallPath path =
        outline_ && chosen() > 0 ? outline_->path_of(chosen_id()) : analysis::CallPath();
    rebuild();
    if (const auto id = outline_->reveal(path)) return jump_to(outline_->row_of(*id));
    return_to(0, 0);
    if (kind_ == Kind::top_down && size() > 0) outline_->open(0);
}

void TreePane::rebuild() {
    version_ = session_.version();
    outline_.reset();
    if (kind_ != Kind::functions) {
        outline_.emplace(session_, towards_);
        return;
    }
    std::vector<analysis::FunctionCost> functions = session_.functions();
    if (is_by_total_) {
        std::ranges::stable_sort(functions, std::greater(), &analysis::FunctionCost::total);
    }
    outline_.emplace(session_, towards_, functions);
}

std::string TreePane::title() const {
    if (kind_ == Kind::functions) return is_by_total_ ? "Functions by total" : "Functions by self";
    return kind_ == Kind::top_down ? "Top-down tree" : "Inverted tree";
}

std::string TreePane::hints() const {
    return fmt::format(
        "{}  s source  {}  / search  v views  m metric  t thread  {}  a assembly  d details",
        kind_ == Kind::functions ? "c callers  e callees" : "Enter open  H hot path",
        kind_ == Kind::functions ? "2 tree" : "1 list",
        kind_ == Kind::functions ? "o order  H hot path" : "c callers  e callees");
}

// A narrow window keeps the shares, and a tiny one only that which it is sorted by.
Line TreePane::start_row(const Figures& figures, bool is_title) const {
    const analysis::Measure& measure = session_.measure();
    const size_t value_width = std::max<size_t>(render::format_value(measure.total, measure).size(),
                                                measure.is_estimate ? 8 : 7);
    const bool is_list = kind_ == Kind::functions;
    const Style strong = is_title ? Style::faint : Style::plain;
    Line line;
    const auto add = [&](const std::string& share, const std::string& value, bool has_value) {
        line.add(fmt::format("{:>7}", share), strong);
        if (has_value) line.add(fmt::format(" {:>{}}", value, value_width), Style::faint);
    };
    const bool has_values = width_ >= 70;
    const bool has_both = width_ >= 40;
    if (is_list && (has_both || !is_by_total_)) add(figures.self_share, figures.self, has_values);
    if (!is_list || has_both || is_by_total_) {
        add(figures.total_share, figures.total, is_list ? width_ >= 100 : has_values);
    }
    if (kind_ == Kind::top_down && has_both) add(figures.self_share, figures.self, false);
    if (is_list && has_values && !session_.calls().empty() && measure.name != "calls") {
        const size_t width = base::format_count(session_.selection().total("calls")).size();
        line.add(fmt::format("  {:>{}}", figures.calls, std::max<size_t>(width, 5)), strong);
    }
    return line.add("  ");
}

// The width itself where there is no room for places.
size_t TreePane::place_column(size_t name_column) const {
    constexpr size_t least_room = 44;
    constexpr size_t widest_place = 28;
    const size_t room = width_ - std::min(width_, name_column);
    return room < least_room || session_.group() != analysis::Group::function
               ? width_
               : width_ - std::min(widest_place, room * 3 / 8);
}

std::optional<Line> TreePane::column_titles() const {
    Line line =
        start_row({"self", "", kind_ == Kind::inverted ? "self" : "total", "", "calls"}, true);
    const size_t column = place_column(line.width());
    line.add(fmt::format("  {}, then its {}", render::row_noun(session_.subject().filter.shape),
                         towards_ == Towards::callers ? "callers" : "callees"),
             Style::faint);
    if (column < width_) line.pad(column).add("defined in", Style::faint);
    return line;
}

Line TreePane::row(size_t index) const {
    const Outline::Id id = outline_->rows()[index];
    const Outline::Item& item = (*outline_)[id];
    const analysis::Measure& measure = session_.measure();
    // The rows under a function are of its callers or callees, in those calls alone.
    const bool has_calls = kind_ == Kind::functions && item.parent == Outline::none &&
                           session_.calls().has(item.function) &&
                           session_.calls()[item.function] != 0;
    Line line = start_row(
        {item.self == 0 ? "" : render::format_share(item.self, measure.total),
         item.self == 0 ? "" : render::format_value(item.self, measure),
         render::format_share(item.total, measure.total), render::format_value(item.total, measure),
         has_calls ? base::format_count(session_.calls()[item.function]) : ""},
        false);
    const size_t column = place_column(line.width());
    const auto room = [&] { return width_ - std::min(width_, line.width()); };
    line.add(outline_->rails_of(id, room() / 6), Style::faint);

    std::string suffix = item.is_recursive ? " (recursive)" : "";
    if (item.head != id && item.has_children && !item.is_open) suffix += " (and more)";
    if (2 * suffix.size() > room()) suffix.clear();
    const bool is_own = session_.is_own(item.function);
    line.add(render::elide(session_.short_name(item.function), room() - suffix.size()),
             is_own ? Style::own : Style::plain);
    line.add(suffix, Style::faint);

    // A long name takes the place's room.
    const std::string place =
        render::printable(render::place_of(session_.profile(), item.function));
    if (column == width_ || (line.width() + 2 > column && render::columns(place) + 2 > room())) {
        return line;
    }
    line.pad(std::max(column, line.width() + 2));
    return line.add(render::elide(place, room()), is_own ? Style::place : Style::faint);
}

std::optional<profile::SourceLine> TreePane::subject() const {
    if (size() == 0) return std::nullopt;
    const FunctionId id = (*outline_)[chosen_id()].function;
    const profile::Function& function = session_.profile().functions[id];
    return profile::SourceLine{id, function.file, function.line};
}

bool TreePane::is_match(FunctionId function, const Query& query) const {
    return query.is_in(session_.short_name(function)) ||
           query.is_in(render::place_of(session_.profile(), function));
}

bool TreePane::matches(size_t index, const Query& query) const {
    return is_match((*outline_)[outline_->rows()[index]].function, query);
}

bool TreePane::choose_among(const std::function<bool(FunctionId)>& is_wanted, size_t limit) {
    std::optional<Outline::Id> first;
    for (const auto& path :
         analysis::paths_to(*session_.whole_tree(), towards_, is_wanted, limit)) {
        const auto id = outline_->reveal(path);
        if (!first) first = id;
    }
    if (first) jump_to(outline_->row_of(*first));
    return first.has_value();
}

bool TreePane::uncover(const Query& query) {
    if (!can_uncover()) return false;
    base::Table<FunctionId, bool> wanted(session_.profile().functions.size());
    for (const analysis::FunctionCost& cost : session_.functions()) {
        wanted[cost.function] = is_match(cost.function, query);
    }
    constexpr size_t most_paths = 10;
    return choose_among([&](FunctionId id) -> bool { return wanted[id]; }, most_paths);
}

bool TreePane::choose(FunctionId function) {
    if (const auto id = outline_->reveal({function})) {
        jump_to(outline_->row_of(*id));
        return true;
    }
    return can_uncover() && choose_among([&](FunctionId id) { return id == function; }, 1);
}

Outcome TreePane::open_function(FunctionId function, Towards towards) {
    if (std::exchange(towards_, towards) != towards) {
        // The row stays where it is on the screen, as those above it close.
        const size_t below_top = chosen() - std::min(top(), chosen());
        rebuild();
        const size_t index = outline_->row_of(outline_->reveal({function}).value_or(0));
        return_to(index, index - std::min(index, below_top));
    }
    if (choose(function)) return open_chosen();
    return {fmt::format("{} has none of this cost.", session_.short_name(function))};
}

Outcome TreePane::open_chosen() {
    outline_->open(chosen_id());
    show_down_to(outline_->last_row_under(chosen()));
    if ((*outline_)[chosen_id()].has_children) return {};
    return {towards_ == Towards::callers ? "No caller was seen here."
                                         : "It calls nothing with any cost here."};
}

void TreePane::close_chosen() {
    const Outline::Id id = chosen_id();
    const Outline::Item& item = (*outline_)[id];
    if (item.head == id && item.is_open) return outline_->close(id);
    if (item.parent != Outline::none) jump_to(outline_->row_of((*outline_)[item.parent].head));
}

Outcome TreePane::open_hot_path() {
    if (!(*outline_)[chosen_id()].has_children) return open_chosen();
    const size_t last = outline_->row_of(outline_->open_hot_path(chosen_id()));
    show_down_to(last);
    // Callers end in the runtime's start-up code, where nobody wants to be.
    if (towards_ == Towards::callees) jump_to(last);
    return {};
}

std::optional<Outcome> TreePane::press(Key pressed) {
    if (size() == 0) return std::nullopt;
    const Outline::Item item = (*outline_)[chosen_id()];
    switch (pressed) {
        case key::enter:
            if (!item.is_open) return open_chosen();
            jump_to(outline_->row_of(item.head));
            outline_->close(item.head);
            return Outcome();
        case key::right:
        case 'l':
        case '+':
            if (!item.is_open) return open_chosen();
            move(key::down);
            return Outcome();
        case key::left:
        case 'h':
        case '-':
            close_chosen();
            return Outcome();
        case 'H':
        case '*':
            return open_hot_path();
        case 'C': {
            const FunctionId first = outline_->path_of(chosen_id()).front();
            outline_->close_all();
            choose(first);
            return Outcome();
        }
        case 'o':
            if (kind_ != Kind::functions)
                return Outcome{"Only the list, on key 1, has two orders."};
            is_by_total_ = !is_by_total_;
            rebuild();
            return_to(0, 0);
            return Outcome();
        case 'c':
        case 'e':
            if (kind_ != Kind::functions || item.parent != Outline::none) return std::nullopt;
            return open_function(item.function,
                                 pressed == 'c' ? Towards::callers : Towards::callees);
        default:
            return std::nullopt;
    }
}

}  // namespace sonde::tui
