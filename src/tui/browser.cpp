#include "tui/browser.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "tui/listing_pane.h"
#include "tui/menus.h"
#include "tui/pages.h"

// Version 14 of the analyzer loses a unique_ptr that is returned in braces.
// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks)
namespace sonde::tui {

Browser::Browser(Session& session, std::string_view view, Size size)
    : session_(session), size_(size) {
    start(view);
}

// Of the functions that a name means, the costliest.
std::optional<profile::FunctionId> Browser::find_function(const std::string& name) {
    if (name.empty()) return std::nullopt;
    const analysis::PickedCode picked(session_.profile(), name);
    std::optional<analysis::FunctionCost> best;
    for (const analysis::FunctionCost& cost : session_.functions()) {
        if (picked.names(cost.function) && (!best || cost.total > best->total)) best = cost;
    }
    if (best) return best->function;
    for (const profile::FunctionId id : session_.profile().functions.ids()) {
        if (picked.names(id)) return id;
    }
    return std::nullopt;
}

void Browser::start(std::string_view view) {
    using Kind = TreePane::Kind;
    const std::string& name = session_.subject().options.function;
    const auto function = find_function(name);
    const Kind kind = view == "tree"       ? Kind::top_down
                      : view == "inverted" ? Kind::inverted
                                           : Kind::functions;
    TreePane& tree = show_tree(kind);
    if (function && !tree.choose(*function)) {
        message_ = fmt::format("{} has none of this cost.", name);
    }
    if (view.empty() || view == "flat" || kind != Kind::functions) return;
    if (function && (view == "lines" || view == "asm")) {
        const auto listing =
            view == "asm" ? ListingPane::Kind::assembly : ListingPane::Kind::source;
        apply({.opens = std::make_unique<ListingPane>(session_, listing,
                                                      profile::SourceLine{*function})});
    } else {
        apply({.opens = view_page(session_, view, name, function)});
    }
}

Pane& Browser::pane() { return panes_.empty() ? *tree_ : *panes_.back(); }

TreePane& Browser::show_tree(TreePane::Kind kind) {
    std::unique_ptr<TreePane>& tree = trees_[static_cast<size_t>(kind)];
    if (!tree) tree = std::make_unique<TreePane>(session_, kind);
    panes_.clear();
    tree_ = tree.get();
    tree_->refresh(size_.width);
    return *tree_;
}

// Brings the pane up to date. One that can no longer be shown gives way to that beneath it.
Layout Browser::settle() {
    while (true) {
        try {
            pane().refresh(size_.width);
            break;
        } catch (const base::Error& error) {
            if (panes_.empty()) throw;
            message_ = error.what();
            panes_.pop_back();
            search_.reset();
        }
    }
    Layout layout = lay_out(session_, pane(), size_);
    pane().fit({size_.width, layout.body_height});
    return layout;
}

void Browser::apply(Outcome outcome) {
    if (outcome.opens) outcome.opens->refresh(size_.width);
    // A menu never stays beneath another pane.
    if (outcome.closes || (outcome.opens && pane().is_menu())) panes_.pop_back();
    if (outcome.opens) {
        panes_.push_back(std::move(outcome.opens));
        marks_matches_ = false;
    }
    if (!outcome.message.empty()) message_ = std::move(outcome.message);
}

void Browser::press(Key pressed) {
    message_.clear();
    settle();
    try {
        apply(search_ ? press_in_search(pressed) : dispatch(pressed));
    } catch (const base::Error& error) {
        message_ = error.what();
    }
}

Outcome Browser::dispatch(Key pressed) {
    if (auto outcome = pane().press(pressed)) return std::move(*outcome);
    if (pane().move(pressed)) return {};
    switch (pressed) {
        case 'q':
        case 'Q':
            has_quit_ = pressed == 'Q' || panes_.empty();
            return {.closes = !has_quit_};
        case key::escape:
        case key::backspace:
            marks_matches_ = false;
            return {.closes = !panes_.empty()};
        case '1':
        case '2':
        case '3':
            show_tree(static_cast<TreePane::Kind>(pressed - '1'));
            return {};
        case '/':
            search_ = Search{"", pane().chosen(), pane().top()};
            marks_matches_ = false;
            return {};
        case 'n':
        case 'N':
            return find_next(/*backwards=*/pressed == 'N');
        case 'm':
            return {.opens = metric_menu(session_)};
        case 't':
            return {.opens = task_menu(session_)};
        case 'v':
            return {.opens = view_menu(session_)};
        case 'w':
            return {.opens = warnings_page(session_)};
        case '?': {
            auto help = help_page(session_);
            if (help->title() == pane().title()) return {.closes = true};
            return {.opens = std::move(help)};
        }
        case 'c':
        case 'e':
        case 's':
        case 'a':
        case 'd':
        case 'i':
            return press_for_function(pressed);
        default:
            return {"That key does nothing here. Key ? lists them all."};
    }
}

Outcome Browser::press_for_function(Key pressed) {
    const auto subject = pane().subject();
    if (!subject) return {"No function is chosen here. Key 1 lists them."};
    const profile::FunctionId function = subject->function;
    if (pressed == 'i') return {.opens = name_page(session_, function)};
    if (pressed == 'd') {
        const std::string& symbol = session_.profile().functions[function].symbol;
        return {.opens = view_page(session_, "function", symbol, function)};
    }
    if (pressed == 's' || pressed == 'a') {
        const auto kind = pressed == 's' ? ListingPane::Kind::source : ListingPane::Kind::assembly;
        return {.opens =
                    std::make_unique<ListingPane>(session_, kind, profile::SourceLine{function})};
    }
    // In a list of its own, so that going back leads here.
    auto list = std::make_unique<TreePane>(session_, TreePane::Kind::functions);
    list->refresh(size_.width);
    list->fit({size_.width, lay_out(session_, *list, size_).body_height});
    Outcome outcome = list->open_function(
        function, pressed == 'c' ? analysis::Towards::callers : analysis::Towards::callees);
    if (list->choose(function)) outcome.opens = std::move(list);
    return outcome;
}

Outcome Browser::find_next(bool backwards) {
    if (query_.text().empty()) return {"Key / starts a search."};
    marks_matches_ = true;
    Pane& shown = pane();
    const size_t from = shown.chosen();
    const auto found = shown.find(query_, from + (backwards ? shown.size() - 1 : 1), backwards);
    if (!found) {
        return {shown.uncover(query_) ? "" : fmt::format("Nothing matches '{}'.", query_.text())};
    }
    shown.jump_to(*found);
    if (*found == from) return {"This is the only match."};
    if (backwards) return {*found > from ? "The search went on from the bottom." : ""};
    return {*found < from ? "The search went on from the top." : ""};
}

Outcome Browser::press_in_search(Key pressed) {
    std::string& text = search_->text;
    Pane& shown = pane();
    if (pressed == key::escape || (pressed == key::backspace && text.empty())) {
        shown.return_to(search_->chosen, search_->top);
        search_.reset();
        marks_matches_ = false;
        return {};
    }
    if (pressed == key::down || pressed == key::up) {
        if (!text.empty()) find_next(/*backwards=*/pressed == key::up);
        return {};
    }
    if (pressed == key::enter) {
        const bool repeats = text.empty();
        search_.reset();
        const bool is_found = shown.size() > 0 && shown.matches(shown.chosen(), query_);
        return repeats || !is_found ? find_next(/*backwards=*/false) : Outcome();
    }
    if (pressed == key::backspace) {
        while (text.size() > 1 && (text.back() & 0xc0) == 0x80) text.pop_back();
        text.pop_back();
    } else if (pressed == key::control('U')) {
        text.clear();
    } else if (pressed >= ' ' && pressed <= UINT8_MAX) {
        text += static_cast<char>(pressed);
    } else {
        return {};
    }
    query_ = Query(text);
    marks_matches_ = true;
    shown.return_to(search_->chosen, search_->top);
    if (text.empty()) return {};
    const auto found = shown.find(query_, search_->chosen, /*backwards=*/false);
    if (!found)
        return {shown.can_uncover() ? "no open row matches: Enter looks in all" : "no match"};
    shown.jump_to(*found);
    return {};
}

Picture Browser::draw() {
    const Layout layout = settle();
    Prompt prompt{.message = message_, .can_go_back = !panes_.empty()};
    if (search_) prompt.search = search_->text;
    return compose(layout, pane(), marks_matches_ ? query_ : Query(), prompt, size_);
}

}  // namespace sonde::tui
// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)
