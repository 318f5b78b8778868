// The browser's state: keys go in and pictures come out. It knows nothing of terminals.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tui/layout.h"
#include "tui/tree_pane.h"

namespace sonde::tui {

class Browser {
public:
    // Starts at a view, which may be empty, and at the options' function. Throws base::Error if
    // they cannot be shown.
    Browser(Session& session, std::string_view view, Size size);

    void resize(Size size) { size_ = size; }
    void press(Key pressed);
    Picture draw();
    bool has_quit() const { return has_quit_; }

private:
    // A search that is being typed, and where it began.
    struct Search {
        std::string text;
        size_t chosen = 0;
        size_t top = 0;
    };

    void start(std::string_view view);
    std::optional<profile::FunctionId> find_function(const std::string& name);
    Pane& pane();
    TreePane& show_tree(TreePane::Kind kind);
    Layout settle();
    void apply(Outcome outcome);
    Outcome dispatch(Key pressed);
    Outcome press_for_function(Key pressed);
    Outcome press_in_search(Key pressed);
    Outcome find_next(bool backwards);

    Session& session_;
    Size size_;
    std::array<std::unique_ptr<TreePane>, 3> trees_;  // By kind. One lies under all other panes.
    TreePane* tree_ = nullptr;
    std::vector<std::unique_ptr<Pane>> panes_;
    std::optional<Search> search_;
    Query query_;
    bool marks_matches_ = false;
    std::string message_;  // Until the next key.
    bool has_quit_ = false;
};

}  // namespace sonde::tui
