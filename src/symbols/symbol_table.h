#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "symbols/dynamic_tables.h"
#include "symbols/elf_file.h"
#include "symbols/range_map.h"

namespace sonde::symbols {

// A symbol without its version, glibc's "__GI_", and the suffixes of a compiler's clones and
// fragments: "parse.isra.0.cold" is "parse".
std::string_view source_name(std::string_view symbol);

// ".cold" or ".part" for one of GCC's pieces of a function, which are entered from its first piece.
std::string_view fragment_suffix(std::string_view symbol);

// Whether the symbol is glibc's name for one of the versions among which the indirect function
// `name` chooses: __strlen_avx2.
bool is_version_of(std::string_view symbol, const std::string& name);

// A module's functions by address. Names are source names, and are views of the files.
class SymbolTable {
public:
    // `full` is the .symtab of the module or of its debug file, and can be empty.
    SymbolTable(const ElfFile& module, SymbolSection full, const DynamicTables& dynamic);

    // The function that covers an address, by its most public alias. Empty if there is none.
    std::string_view name_at(uint64_t address) const;

    // The best name for a function that has copies at `addresses` and is called `declared` in its
    // source. That name tells it from other functions that were folded into the same code.
    std::string_view name_of(std::span<const uint64_t> addresses, std::string_view declared) const;

    // Of the function that covers an address. Empty if there is none, or it has no size.
    AddressRange range_at(uint64_t address) const;

    // The `fragment_suffix` of the function that covers an address.
    std::string_view fragment_at(uint64_t address) const;

    struct Listed {
        std::string_view symbol;  // As the file has it.
        uint64_t start;
        uint64_t size;
        bool is_indirect;  // Its code only chooses which other function the name stands for.
    };
    std::vector<Listed> list() const;  // By start. Aliases end with the longest.

    // Whether it lists every function, and not only those that are exported.
    bool is_full() const { return full_names_.size != 0; }

private:
    struct Entry {
        uint64_t start;
        uint64_t reach;  // The highest end of this entry and all before it.
        uint32_t size;
        uint32_t name;
        uint8_t binding;
        bool is_exported;
        bool is_old_version;
        bool is_indirect;
    };

    void add(SymbolSection section, Region versions, bool is_exported);
    std::span<const Entry> aliases_at(uint64_t address) const;
    bool unsized_covers(const Entry& entry, uint64_t address) const;
    std::string_view raw_name(const Entry& entry) const;

    const ElfFile& module_;
    Region full_names_;
    Region exported_names_;
    std::vector<Entry> entries_;  // By start.
};

}  // namespace sonde::symbols
