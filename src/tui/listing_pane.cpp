#include "tui/listing_pane.h"

#include <fmt/core.h>

#include <algorithm>

#include "render/names.h"
#include "render/text.h"

namespace sonde::tui {

void ListingPane::refresh(size_t width) {
    if (version_ == session_.version()) return;
    if (std::exchange(version_, session_.version()) != 0) start_ = {start_.function};
    listing_ = {};
    ranking_.clear();
    listing_ =
        (kind_ == Kind::source ? list_source : list_assembly)(session_, start_.function, width);
    for (size_t i = 0; i < size(); ++i) {
        if (listing_.rows[i].cost != 0) ranking_.push_back(i);
    }
    std::ranges::stable_sort(ranking_, std::greater(),
                             [&](size_t index) { return listing_.rows[index].cost; });
    jump_to(first_row());
}

size_t ListingPane::first_row() const {
    if (start_.line != 0) {
        for (const size_t index : ranking_) {
            if (listing_.rows[index].line == start_) return index;
        }
        const auto found = std::ranges::find(listing_.rows, start_, &ListingRow::line);
        if (found != listing_.rows.end()) return found - listing_.rows.begin();
    }
    return ranking_.empty() ? 0 : ranking_.front();
}

std::string ListingPane::title() const {
    return (kind_ == Kind::source ? "Source of " : "Assembly of ") +
           session_.short_name(start_.function);
}

std::string ListingPane::hints() const {
    return fmt::format("Tab next hottest  [ ] hot above, below  {}  / search  m metric",
                       kind_ == Kind::source ? "a assembly" : "s source  Enter follow");
}

Line ListingPane::row(size_t index) const {
    Line line = listing_.rows[index].margin;
    Line text = listing_.rows[index].text;
    text.shift(sideways());
    line.spans.insert(line.spans.end(), text.spans.begin(), text.spans.end());
    return line;
}

bool ListingPane::matches(size_t index, const Query& query) const {
    const ListingRow& row = listing_.rows[index];
    return query.is_in(row.margin.text() + row.text.text());
}

std::optional<profile::SourceLine> ListingPane::subject() const {
    if (size() == 0 || listing_.rows[chosen()].line.line == 0) return {{start_.function}};
    return listing_.rows[chosen()].line;
}

Outcome ListingPane::go_to_rank(size_t rank) {
    if (ranking_.empty()) return {"No line here has any of this cost."};
    rank %= ranking_.size();
    jump_to(ranking_[rank]);
    return {fmt::format("Hot line {} of {}: {}", rank + 1, ranking_.size(),
                        render::format_value(listing_.rows[chosen()].cost, session_.measure()))};
}

Outcome ListingPane::go_to_nearest(bool is_down) {
    // Below 0, the index wraps round and so ends the loop.
    const size_t step = is_down ? 1 : SIZE_MAX;
    for (size_t index = chosen() + step; index < size(); index += step) {
        if (listing_.rows[index].cost == 0) continue;
        jump_to(index);
        return {};
    }
    return {is_down ? "No line below has any cost." : "No line above has any cost."};
}

Outcome ListingPane::follow() {
    const ListingRow& from = listing_.rows[chosen()];
    if (from.target == 0 && from.callee.empty()) return {"This is no direct jump or call."};
    const auto found = std::ranges::find(listing_.rows, from.target, &ListingRow::address);
    if (from.target != 0 && found != listing_.rows.end()) {
        jump_to(found - listing_.rows.begin());
        return {};
    }
    if (from.callee.empty()) return {"It leads outside the code that is shown."};
    const std::string name = from.callee.substr(0, from.callee.rfind("@plt"));
    const profile::Profile& profile = session_.profile();
    std::optional<profile::FunctionId> callee;
    for (const analysis::FunctionCost& cost : session_.functions()) {
        const profile::Function& function = profile.functions[cost.function];
        const bool is_local = function.module == profile.functions[start_.function].module;
        if (function.name == name && (!callee || is_local)) callee = cost.function;
    }
    if (!callee) return {fmt::format("No function named {} has any cost.", render::shorten(name))};
    return {.opens = std::make_unique<ListingPane>(session_, kind_, profile::SourceLine{*callee})};
}

Outcome ListingPane::open_twin() {
    const Kind other = kind_ == Kind::source ? Kind::assembly : Kind::source;
    return {.closes = true, .opens = std::make_unique<ListingPane>(session_, other, *subject())};
}

std::optional<Outcome> ListingPane::press(Key pressed) {
    if (size() == 0) return std::nullopt;
    const size_t rank = std::ranges::find(ranking_, chosen()) - ranking_.begin();
    const bool is_ranked = rank < ranking_.size();
    switch (pressed) {
        case 'H':
            return go_to_rank(0);
        case key::tabulator:
            return go_to_rank(is_ranked ? rank + 1 : 0);
        case key::back_tabulator:
            return go_to_rank(is_ranked ? rank + ranking_.size() - 1 : 0);
        case '[':
        case ']':
            return go_to_nearest(pressed == ']');
        case key::enter:
            return kind_ == Kind::assembly ? follow() : open_twin();
        case 's':
        case 'a':
            return (pressed == 's') == (kind_ == Kind::source) ? Outcome() : open_twin();
        default:
            return std::nullopt;
    }
}

}  // namespace sonde::tui
