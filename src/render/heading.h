#pragma once

#include <string>

#include "analysis/leaks.h"
#include "analysis/selection.h"
#include "render/terminal.h"
#include "render/views.h"

namespace sonde::render {

// The lines that open every view: the command, how it ended or which tool's file it is, and which
// files and filter are shown.
void add_heading(Page& page, const analysis::Selection& selection, const std::string& source);

// Such as "1.20 s, exit status 0" or "Callgrind output".
std::string describe_run(const profile::Profile& profile);

// What a row stands for: "function", "line", "file" or "module".
std::string row_noun(const analysis::Shape& shape);

// Such as ", only thread 12, from 1.50 s, hiding std::*", or empty.
std::string describe_filter(const analysis::Selection& selection);

std::string describe_signal(int signal);
// "app (123)".
std::string describe_process(const profile::Profile& profile, profile::ProcessId process);
// ", in app (123)" if there are other processes.
std::string in_process(const profile::Profile& profile, profile::ProcessId process);

enum class Notes { none, heap, leaks, errors };  // Each has those before it.

// The start of a view: the heading, the notes and every warning.
Page open_page(const analysis::Selection& selection, const ViewOptions& options, Notes notes);

// The same for a view of one metric, and then the metric's total.
Page open_view(const analysis::Selection& selection, const analysis::Measure& measure,
               const ViewOptions& options);

}  // namespace sonde::render
