// Functions, lines and stacks on a terminal, with the user's own code standing out.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analysis/leaks.h"
#include "analysis/sources.h"
#include "render/terminal.h"
#include "render/views.h"

namespace sonde::render {

// Such as " (62%)", unless the part is nearly the whole.
std::string unless_all(int64_t part, int64_t whole);

// "64 B in 2 blocks".
std::string describe_amount(const analysis::Amount& amount);

// The listing that the options ask of a terminal view.
analysis::Listing listing_for(const ViewOptions& options, size_t most_sources);

class CodeText {
public:
    explicit CodeText(const analysis::Origins& origins)
        : origins_(origins), profile_(origins.profile()) {}

    Cell name(profile::FunctionId function) const;
    Cell place(const profile::SourceLine& line) const;
    // "via strdup (62%)", or empty.
    Cell via(const analysis::OriginCost& origin) const;
    // "parse parse.c:10".
    std::string name_and_place(const profile::SourceLine& line) const;
    // "the global `cache`, through a block from insert table.c:12".
    std::string describe(const analysis::Keeper& keeper) const;
    // A clause for each of the main things that a line's blocks hold, and that hold them.
    std::vector<std::string> describe_holders(const analysis::Leak& leak,
                                              profile::LeakKind kind) const;

    // Each source with its share, the lines that `details` gives for its index, and its stacks.
    using Details = std::function<std::vector<std::string>(size_t)>;
    void add_sources(Page& page, const analysis::Sources& sources, const Details& details) const;

private:
    void add_call(Page& page, Row start, const profile::SourceLine& line,
                  const Cell& note = {}) const;
    void add_stacks(Page& page, const analysis::Source& source,
                    const analysis::Measure& measure) const;

    const analysis::Origins& origins_;
    const profile::Profile& profile_;
};

}  // namespace sonde::render
