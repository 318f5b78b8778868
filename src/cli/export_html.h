// The viewer as one file, for `export` and `diff`.
#pragma once

#include <string>

#include "cli/input.h"
#include "cli/viewer_input.h"
#include "server/session.h"

namespace sonde::cli {

struct HtmlOptions {
    ViewerOptions viewer;
    bool no_source = false;

    // Throws base::Error if any of them was given.
    void refuse_for(std::string_view format) const;
};

// Writes the file whole or not at all, and says what it holds that the user may not expect.
// Throws base::Error.
void write_html(server::Session& session, const HtmlOptions& options, const std::string& path);

}  // namespace sonde::cli
