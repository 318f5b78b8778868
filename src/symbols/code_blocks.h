// Copies a module's code, with its lines and the names of what it calls.
#pragma once

#include <functional>
#include <optional>

#include "profile/listing.h"
#include "symbols/range_map.h"
#include "symbols/symbolizer.h"

namespace sonde::symbols {

// In link-time addresses.
struct CodePiece {
    AddressRange stretch;  // An unbroken part of a function: most often, all of it.
    AddressRange window;   // The stretch, unless that is long. Then windows tile it.
};

// The piece at a file offset, if the unwind table or a symbol says where its function lies.
std::optional<CodePiece> find_piece(Symbolizer& module, uint64_t file_offset);

// The instructions that overlap a piece's window. Nothing if the file has changed. `line_of` gives
// a symbol's ids. The block's module is left for the caller to set.
std::optional<profile::CodeBlock> read_block(
    Symbolizer& module, const CodePiece& piece,
    const std::function<profile::SourceLine(const Symbol&)>& line_of);

// Gives a block the positions that `module` has for its instructions. The module needs no code.
void find_positions(Symbolizer& module, profile::CodeBlock& block,
                    const std::function<profile::SourceLine(const Symbol&)>& line_of);

// Fills in `block.instructions`.
void disassemble(profile::CodeBlock& block);

}  // namespace sonde::symbols
