// One metric by machine instruction.
#pragma once

#include "analysis/listing_parts.h"

namespace sonde::analysis {

struct ListedInstruction {
    const profile::CodeBlock* block = nullptr;
    const profile::CodeBlock::Instruction* row = nullptr;
    std::vector<profile::SourceLine> lines;  // Innermost first.
    CodeCost cost;
    bool is_target = false;  // Of a jump among those listed.
    bool is_near_cost = false;

    uint64_t address() const { return block->address + row->start; }
    uint64_t offset() const { return block->offset + row->start; }
};

// An out-of-line function: all of it, or the copies in it of the function that was asked for.
struct ListedFunction {
    profile::FunctionId function{};
    CodeCost cost;
    int64_t unlisted = 0;                  // The self cost at instructions that the profile lacks.
    std::vector<profile::FrameId> frames;  // Those with costs.
    std::vector<ListedInstruction> instructions;  // By address. There can be gaps.
};

struct CodeListing {
    std::vector<ListedFunction> functions;  // The hottest first.
    size_t left_out = 0;                    // Over the limit.
};

// Lists the blocks whose `instructions` are filled in.
CodeListing list_code(const profile::Profile& profile, const Costs& costs,
                      const ListingOptions& options);

// The same for one out-of-line function, without costs.
std::vector<ListedInstruction> list_instructions(const profile::Profile& profile,
                                                 profile::FunctionId host);

}  // namespace sonde::analysis
