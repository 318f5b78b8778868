// The viewer as one file, which needs no server. It holds the answers that no filter changes, and
// the costs from which viewer/src/offline/ adds up the others. docs/viewer-server.md has the parts.
#pragma once

#include <string>

#include "server/session.h"

namespace sonde::server {

// Whether it names processes, threads or times. A page holds the whole run all the same: the heap's
// figures for a part depend on the rest.
bool selects_part(const analysis::Filter& filter);

// The page has the shape that the session starts with. `has_source` is for the source's text and
// the instructions. Throws base::Error.
std::string offline_page(Session& session, bool has_source);

}  // namespace sonde::server
