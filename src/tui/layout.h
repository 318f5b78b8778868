// What stands around a pane's rows. A low window drops the least needed first.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tui/pane.h"
#include "tui/session.h"

namespace sonde::tui {

struct Layout {
    std::vector<Line> above;  // The title, a warning and the columns' titles.
    size_t body_height = 0;
    size_t name_height = 0;  // For the chosen row's whole name.
    const profile::Profile* profile = nullptr;
};

// What the last line is made from.
struct Prompt {
    std::optional<std::string> search;  // As it is being typed.
    std::string message;
    bool can_go_back = false;
};

Layout lay_out(const Session& session, const Pane& pane, Size size);

// The pane must have been fitted to the layout.
Picture compose(const Layout& layout, const Pane& pane, const Query& query, const Prompt& prompt,
                Size size);

}  // namespace sonde::tui
