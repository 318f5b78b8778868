// Runs a command under the translator, and records what a tool measures in it.
#pragma once

#include <functional>
#include <memory>

#include "capture/record.h"
#include "capture/translation/tool.h"

namespace sonde::capture {

struct Translation {
    uint64_t code_cache_bytes = 0;            // 0 for the translator's own choice.
    std::vector<std::string> selected_names;  // Of the functions whose pieces are marked.
    // Fills in the tool's part of the control block and of the run, before the program starts.
    std::function<void(wire::TranslationControl&, profile::Run&)> prepare;
    std::function<std::unique_ptr<Tool>(const ToolContext&)> make_tool;
    bool needs_file = true;  // False if its findings reach the user without one.
};

// Of the options, it heeds those on the command, the file and the ending. Throws base::Error if the
// program does not start.
Outcome run_translated(const Options& options, const Translation& translation);

}  // namespace sonde::capture
