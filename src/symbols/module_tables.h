// All that a Symbolizer has opened, for the other readers of this folder.
#pragma once

#include "symbols/debug_info.h"
#include "symbols/plt.h"

namespace sonde::symbols {

struct ModuleTables {
    // It reads no more than `most` needs.
    ModuleTables(std::shared_ptr<const ElfFile> file, DebugSearch& search,
                 profile::SymbolLevel most = profile::SymbolLevel::lines);

    std::vector<Symbol> look_up(uint64_t address);
    Symbol unnamed(uint64_t address);

    // The unbroken stretch of a function that holds an address. Empty if no table gives it.
    Region code_around(uint64_t address) const;

    // Looks for changes to the files. Ask after reading, so that no answer comes from bytes that
    // changed while they were read.
    bool is_readable();

    std::shared_ptr<const ElfFile> module;
    DynamicTables dynamic;
    std::shared_ptr<const ElfImage> symbol_file;  // Keeps the symbol table's bytes alive.
    StringPool strings;
    std::optional<SymbolTable> symbols;
    std::optional<PltStubs> stubs;
    std::optional<DebugInfo> debug_info;
    profile::SymbolLevel level = profile::SymbolLevel::exported;
    std::string problem;

private:
    SymbolSection find_full_symbols(const DebugFile& debug);
    void note(std::string_view clause);
};

}  // namespace sonde::symbols
