// Panes that are text to scroll through.
#pragma once

#include "tui/pane.h"
#include "tui/session.h"

namespace sonde::tui {

// One of the subject's views. `function` is empty, or as `--function` takes it. Throws base::Error
// if there is no such view.
std::unique_ptr<Pane> view_page(Session& session, std::string_view view,
                                const std::string& function,
                                std::optional<profile::FunctionId> about = std::nullopt);
// A function's whole name, symbol, file and module.
std::unique_ptr<Pane> name_page(Session& session, profile::FunctionId function);
std::unique_ptr<Pane> warnings_page(Session& session);
std::unique_ptr<Pane> help_page(Session& session);

}  // namespace sonde::tui
