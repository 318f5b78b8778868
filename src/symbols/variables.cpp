#include "symbols/variables.h"

#include <algorithm>

#include "symbols/debug_files.h"
#include "symbols/dynamic_tables.h"
#include "symbols/symbol_table.h"

namespace sonde::symbols {
namespace {

template <class Visit>
void for_each_definition(SymbolSection section, Visit visit) {
    for (size_t row = 0;
         const auto symbol = read_at<Elf64_Sym>(section.symbols, row * sizeof(Elf64_Sym)); ++row) {
        if (symbol->st_shndx != SHN_UNDEF)
            visit(*symbol, string_at(section.names, symbol->st_name));
    }
}

}  // namespace

std::optional<Extent> find_export(const ElfFile& module, std::string_view name) {
    std::optional<Extent> found;
    for_each_definition(find_dynamic_tables(module.image()).exported,
                        [&](const Elf64_Sym& symbol, std::string_view each) {
                            if (each == name) found = {symbol.st_value, symbol.st_size};
                        });
    return found;
}

Variables::Variables(std::shared_ptr<const ElfFile> module) : module_(std::move(module)) {
    SymbolSection section = find_symbol_section(module_->image(), SHT_SYMTAB);
    if (section.symbols.size == 0) {
        DebugSearch search{.download_limit = {}};
        debug_file_ = find_debug_file(*module_, search).image;
        if (debug_file_) section = find_symbol_section(*debug_file_, SHT_SYMTAB);
    }
    if (section.symbols.size == 0) section = find_dynamic_tables(module_->image()).exported;
    for_each_definition(section, [&](const Elf64_Sym& symbol, std::string_view name) {
        if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_size == 0) return;
        variables_.push_back({{symbol.st_value, symbol.st_size}, source_name(name)});
    });
    // Of several names for one variable, the shortest comes last.
    std::ranges::sort(variables_, {}, [](const Variable& variable) {
        return std::pair(variable.extent.start, ~variable.name.size());
    });
}

Variables::Variable Variables::find(uint64_t address) const {
    const auto next = std::ranges::upper_bound(
        variables_, address, {}, [](const Variable& variable) { return variable.extent.start; });
    return next != variables_.begin() && next[-1].extent.contains(address) ? next[-1] : Variable();
}

}  // namespace sonde::symbols
