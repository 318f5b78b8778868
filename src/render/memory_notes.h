// What a reader must know to trust the heap's figures, in the same words in every view.
#pragma once

#include <string>

#include "analysis/residency.h"
#include "analysis/selection.h"
#include "render/terminal.h"

namespace sonde::render {

// Whether the heap was followed through the run. A check knows only what was left at the end.
bool has_heap_rows(const profile::Profile& profile);

// Sampling, an attach, and frees of unknown blocks.
void add_heap_notes(Page& page, const analysis::Selection& selection);

// A clause, such as "it was ended by SIGKILL".
std::string why_not_scanned(const analysis::Selection& selection, profile::ProcessId process);

// What is lost and what is reachable, which processes have no scan, and what was suppressed.
void add_leak_totals(Page& page, const analysis::Selection& selection);

// The largest parts on one line, and all of them as a table.
void add_residency_line(Page& page, const analysis::Selection& selection,
                        const analysis::Residency& residency);
void add_residency_table(Page& page, const analysis::Selection& selection,
                         const analysis::Residency& residency);

}  // namespace sonde::render
