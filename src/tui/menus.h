// Panes to choose from. Each closes once a row is chosen.
#pragma once

#include "tui/pane.h"
#include "tui/session.h"

namespace sonde::tui {

std::unique_ptr<Pane> metric_menu(Session& session);
std::unique_ptr<Pane> task_menu(Session& session);
std::unique_ptr<Pane> view_menu(Session& session);

}  // namespace sonde::tui
