// An error's stack in Sonde's own style, whether it is live or from a recording.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "render/terminal.h"

namespace sonde::render {

struct ShownFrame {
    std::string name;
    std::string place;  // "parse.c:10", "in libc.so.6", or empty.
    uint32_t line = 0;
    bool is_own = false;
    std::optional<std::string> source;  // The text of its line, if that is to be shown.
};

// "   at parse (parse.c:10)" and so on. A frame that repeats takes one line. With `folds`, so does
// the middle of a long stretch of library code. The user's first frame is shown, whatever `limit`.
void add_error_stack(Page& page, std::span<const ShownFrame> frames, bool folds,
                     size_t limit = SIZE_MAX);

}  // namespace sonde::render
