// The wrappers of exec and its kin, which put the agent's variables back for the next program.
// glibc's functions call one another directly, so each needs its own.
#pragma once

namespace sonde::agent {

void find_launchers();

}  // namespace sonde::agent
