// The source and instructions in an exported page: those of the hottest functions, as many as suit
// a page's size. viewer/src/offline/listings.ts gives them their costs.
#pragma once

#include <span>
#include <vector>

#include "formats/source_folders.h"
#include "server/parts.h"

namespace sonde::server {

// All that have a cost in any metric, those first whose listings people will ask for first.
std::vector<profile::FunctionId> hottest_functions(const Selected& whole);

// What the page holds.
struct PageCode {
    struct Instruction {
        profile::FunctionId host{};
        uint64_t offset = 0;
        uint32_t size = 0;
    };

    std::vector<Instruction> instructions;
    base::Table<profile::FunctionId, bool> has_source;
};

// Both write the keys of a part. `frames` are the page's, by its numbers. They add to the code that
// `listed` holds, which tells where functions end: so the instructions come first.
void write_page_instructions(Reply& reply, Shaped::Listed& listed,
                             std::span<const profile::FrameId> frames,
                             std::span<const profile::FunctionId> hottest, PageCode& held);
void write_page_source(Reply& reply, Shaped::Listed& listed, const formats::SourceFolders& folders,
                       std::span<const profile::FunctionId> hottest, PageCode& held);

// The lines' costs that a source's own arcs give, which estimated stacks only approach.
void write_lines_from_arcs(Reply& reply, const analysis::Selection& exact, std::string_view metric);

}  // namespace sonde::server
