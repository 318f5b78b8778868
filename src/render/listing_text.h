// What the views of source and of assembly word in the same way.
#pragma once

#include <set>
#include <string>

#include "analysis/code_listing.h"
#include "analysis/source_index.h"
#include "render/terminal.h"

namespace sonde::render {

// Printable, with tabs as spaces, and cut at its end to fit.
std::string source_text(std::string_view line, size_t width);
std::string_view without_indent(std::string_view line);

// Blank for no cost.
Cell share_cell(int64_t part, const analysis::Measure& measure, Style style = Style::plain);
// The same or, for a counted recording, the cost itself.
Cell code_cost_cell(const profile::Profile& profile, int64_t part, const analysis::Measure& measure,
                    Style style = Style::plain);
// The most that this takes.
size_t code_cost_width(const profile::Profile& profile, const analysis::Measure& measure);

// "parse+0x1c", "malloc@plt", or empty for an instruction that leads nowhere known.
std::string target_name(const profile::Profile& profile,
                        const analysis::ListedInstruction& instruction, bool is_short);

// A sentence on a file that was found, but is not known to be the one that was compiled.
std::string describe_doubt(const profile::Profile& profile, const profile::SourceLine& line,
                           profile::SourceCheck check);

// A sentence on why a function's instructions are missing, or nothing.
std::string describe_missing_code(const profile::Profile& profile,
                                  const analysis::ListedFunction& listed,
                                  const analysis::Measure& measure);

// Says, once for each file, why its source is not shown or may be wrong.
class SourceNotes {
public:
    SourceNotes(const profile::Profile& profile, const analysis::SourceIndex& sources)
        : profile_(profile), sources_(sources) {}

    void add(Page& page, const profile::SourceLine& line);

private:
    const profile::Profile& profile_;
    const analysis::SourceIndex& sources_;
    std::set<profile::FileId> noted_;
};

}  // namespace sonde::render
