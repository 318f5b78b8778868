#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "symbols/debug_files.h"
#include "symbols/dwarf_node.h"
#include "symbols/function_names.h"
#include "symbols/split_units.h"

namespace sonde::symbols {

// Where a function or an inlined call is entered.
uint64_t entry_of(const Node& node, const UnitIndex::Scope& scope);

// GCC can split a function and inline the part back. The source has no such call, and it is placed
// at the function's own name.
bool is_part_of_itself(const Entry& call, const SourceFunction& function);

// A module's DWARF, from all the files that hold a part of it. It reads a unit when the first
// address in it is asked for; after that an answer takes a few binary searches.
class DebugInfo {
public:
    DebugInfo(const ElfFile& module, const DebugFile& file, const DebugFile& supplement,
              const SymbolTable& symbols, StringPool& strings);

    // The entries behind an address's frames, and that of the out-of-line function they are in.
    struct Scopes {
        std::vector<EntryRef> frames;
        EntryRef function;
    };

    // The frames at an address, innermost first: at least one. What is not known is left empty.
    std::vector<Symbol> resolve(uint64_t address, Scopes* scopes = nullptr);
    // The first address after this one at which `resolve` can give another answer.
    uint64_t same_until(uint64_t address);

    // The out-of-line function at an address, or an empty node.
    Node function_at(uint64_t address);
    // From a function's entry to its first statement. Empty if there is nothing between.
    AddressRange prologue_of(const Node& function);
    // As LineTable::checksum_of, in the unit that holds an address.
    std::string_view checksum_of(uint64_t address, std::string_view path);

    // Every unit, as the one that has its entries. Reads all of .debug_info.
    std::vector<Unit*> units();
    UnitCache& cache() { return cache_; }
    FunctionNames& names() { return names_; }

    void warm_up();

    // Whether a file other than the module has been written to.
    bool has_changed() const;
    bool is_damaged() const {
        return file_.is_damaged() || (supplement_ && supplement_->is_damaged());
    }
    const std::string& split_problem() const { return split_units_.problem(); }

private:
    void read_listed_ranges();
    void read_unlisted_ranges();
    Unit* unit_at(uint64_t address);
    Unit& with_entries(Unit& unit);

    const ElfFile& module_;
    DwarfFile file_;
    std::optional<DwarfFile> supplement_;
    SplitUnits split_units_;
    UnitCache cache_;
    FunctionNames names_;

    std::vector<uint64_t> unit_offsets_;  // The values of both maps index this.
    RangeMap listed_;                     // From .debug_aranges.
    std::optional<RangeMap> unlisted_;    // From the other units themselves.
    std::unordered_map<const Unit*, Unit*> split_of_;
    std::unordered_map<const Unit*, bool> is_unoptimised_;
};

}  // namespace sonde::symbols
