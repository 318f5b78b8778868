#pragma once

#include <vector>

#include "symbols/elf_image.h"

namespace sonde::symbols {

struct SymbolSection {
    Region symbols;  // Elf64_Sym rows.
    Region names;
};

// The tables that the loader uses, which even a stripped module has. Any of them can be empty.
struct DynamicTables {
    SymbolSection exported;
    Region versions;         // A 16-bit version index for each symbol.
    Region plt_relocations;  // Elf64_Rela rows.
    Region other_relocations;
    std::string_view soname;
    bool is_marked_as_program = false;  // It is position-independent, but no library.
};

// The first section of type SHT_SYMTAB or SHT_DYNSYM, with its names.
SymbolSection find_symbol_section(const ElfImage& image, uint32_t type);

// Needs no section headers, and accepts an image whose pointers the loader has relocated.
DynamicTables find_dynamic_tables(const ElfImage& image);

}  // namespace sonde::symbols
