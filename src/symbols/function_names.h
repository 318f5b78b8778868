// Gives every copy of a function, inlined, cloned or whole, the same symbol.
//
// Each copy's entry leads to one entry for the function as written, its origin. The symbol is the
// origin's mangled name. C has none, and GCC writes none for C++ functions that are local to a
// unit: those take the ELF symbol of an out-of-line copy or, failing that, their qualified name.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <unordered_map>

#include "symbols/string_pool.h"
#include "symbols/symbol_table.h"
#include "symbols/unit_cache.h"

namespace sonde::symbols {

struct SourceFunction {
    std::string_view symbol;  // Empty if no name can be read.
    std::string_view file;
    uint32_t line = 0;
    uint32_t column = 0;
};

class FunctionNames {
public:
    FunctionNames(UnitCache& units, const SymbolTable& symbols, StringPool& strings)
        : units_(units), symbols_(symbols), strings_(strings) {}

    // `code` is the entry of a function's code or of an inlined call.
    SourceFunction describe(EntryRef code);

private:
    // An entry's attributes, with those that it takes from its origin and declaration.
    struct Declared {
        std::string_view name, linkage_name, file;
        uint32_t line = 0;
        uint32_t column = 0;
        EntryRef declaration;
    };
    using Copies = absl::flat_hash_map<EntryRef, std::vector<uint64_t>>;  // Addresses by origin.

    Declared read_declared(EntryRef ref);
    std::string choose_symbol(Unit& unit, EntryRef origin, const Declared& declared);
    std::string qualified_name(Declared declared);
    const Copies& copies_near(Unit& unit);
    void add_copies(Unit& unit, Copies& copies);

    UnitCache& units_;
    const SymbolTable& symbols_;
    StringPool& strings_;
    absl::flat_hash_map<EntryRef, EntryRef> origins_;
    absl::flat_hash_map<EntryRef, SourceFunction> functions_;  // By origin.
    std::unordered_map<const Unit*, Copies> copies_;
};

}  // namespace sonde::symbols
