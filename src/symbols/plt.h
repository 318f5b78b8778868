#pragma once

#include <string>
#include <vector>

#include "symbols/symbol_table.h"

namespace sonde::symbols {

bool is_stub_section(std::string_view name);

// Names the linker's stubs, by following each one's jump to a slot of the global offset table and
// finding the relocation that fills that slot. Linkers differ too much to count entries instead.
class PltStubs {
public:
    PltStubs(const ElfImage& image, const DynamicTables& dynamic, const SymbolTable& symbols)
        : image_(image), dynamic_(dynamic), symbols_(symbols) {}

    // "name@plt", the section's name for code that all stubs share, or empty for other code.
    std::string name_at(uint64_t address);

    // The function whose address the loader puts in a slot of the table, or empty.
    std::string_view name_in_slot(uint64_t slot);

private:
    std::optional<Elf64_Rela> relocation_of_stub(uint64_t start, bool is_in_plt);
    std::optional<Elf64_Rela> relocation_of_slot(uint64_t slot);
    std::string_view target_of(const Elf64_Rela& relocation) const;

    const ElfImage& image_;
    const DynamicTables& dynamic_;
    const SymbolTable& symbols_;
    std::optional<std::vector<Elf64_Rela>> slots_;  // By address.
};

}  // namespace sonde::symbols
