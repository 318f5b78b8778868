// One function's source or assembly as rows, each with its cost.
#pragma once

#include <string>
#include <vector>

#include "tui/picture.h"
#include "tui/session.h"

namespace sonde::tui {

struct ListingRow {
    Line margin;  // The figures, which stay put when the text scrolls sideways.
    Line text;
    int64_t cost = 0;          // With callees.
    profile::SourceLine line;  // Of the listed function, even in code that is inlined into it.
    uint64_t address = 0;      // These three are an instruction's, as `CodeBlock` has them.
    uint64_t target = 0;
    std::string callee;
};

struct Listing {
    Line column_titles;
    std::vector<ListingRow> rows;
    std::string warning;  // That the source is missing, or may not be what ran.
};

// They fetch what they need. Notes are wrapped to the width. Both throw base::Error.
Listing list_source(Session& session, profile::FunctionId function, size_t width);
Listing list_assembly(Session& session, profile::FunctionId function, size_t width);

}  // namespace sonde::tui
