// Brings the agent into a running process, and takes it out of the allocator's way again.
#pragma once

#include <memory>

#include "capture/agents/session.h"
#include "capture/modules.h"

namespace sonde::capture {

// Throws base::Error, with the cause and, where there is one, the remedy.
std::unique_ptr<Session> inject_agent(pid_t pid, const wire::Settings& settings,
                                      ModuleCatalog& catalog);

// After the session has closed. If it fails, the wrappers stay, and only pass calls on.
void withdraw_agent(pid_t pid, ModuleCatalog& catalog);

}  // namespace sonde::capture
