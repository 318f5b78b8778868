#include "symbols/module_tables.h"

#include "base/error.h"
#include "base/text.h"

namespace sonde::symbols {

using profile::SymbolLevel;

ModuleTables::ModuleTables(std::shared_ptr<const ElfFile> file, DebugSearch& search,
                           SymbolLevel most)
    : module(std::move(file)), dynamic(find_dynamic_tables(module->image())) {
    const ElfImage& image = module->image();
    DebugFile debug{{module, &image}, module->path()};
    if (!has_dwarf(image)) debug = find_debug_file(*module, search);
    note(debug.problem);

    const SymbolSection full = find_full_symbols(debug);
    symbols.emplace(*module, full, dynamic);
    stubs.emplace(image, dynamic, *symbols);
    if (full.symbols.size != 0) level = SymbolLevel::functions;
    if (most < SymbolLevel::lines) return;
    if (debug.image && has_dwarf(*debug.image)) {
        const DebugFile supplement = find_supplement(debug, search);
        note(supplement.problem);
        debug_info.emplace(*module, debug, supplement, *symbols, strings);
        level = SymbolLevel::lines;
    } else if (image.is_file() && image.header().e_shoff != 0 && image.sections().empty()) {
        note("its section headers are damaged or cut off");
    }
}

SymbolSection ModuleTables::find_full_symbols(const DebugFile& debug) {
    SymbolSection full =
        debug.image ? find_symbol_section(*debug.image, SHT_SYMTAB) : SymbolSection{};
    if (full.symbols.size != 0) {
        symbol_file = debug.image;
        return full;
    }
    full = find_symbol_section(module->image(), SHT_SYMTAB);
    if (full.symbols.size == 0) symbol_file = unpack_mini_debug_info(module->image());
    return symbol_file ? find_symbol_section(*symbol_file, SHT_SYMTAB) : full;
}

// The first problem is usually the cause of the others.
void ModuleTables::note(std::string_view clause) {
    if (problem.empty()) problem = clause;
}

Symbol ModuleTables::unnamed(uint64_t address) {
    return {strings.keep(fmt::format("{}+{:#x}", base::file_name(module->path()), address)), false};
}

std::vector<Symbol> ModuleTables::look_up(uint64_t address) {
    if (const std::string stub = stubs->name_at(address); !stub.empty())
        return {{strings.keep(stub)}};
    std::vector<Symbol> frames = debug_info ? debug_info->resolve(address) : std::vector<Symbol>(1);
    if (frames.back().symbol.empty())
        frames.back().symbol = strings.keep(symbols->name_at(address));
    for (Symbol& frame : frames) {
        if (!frame.symbol.empty()) continue;
        const auto record = unwind::find_record(module->frame_table(), address);
        frame.symbol = unnamed(record ? record->start : address).symbol;
        frame.is_named = false;
    }
    return frames;
}

bool ModuleTables::is_readable() {
    if (level == SymbolLevel::unreadable) return false;
    const bool is_module_changed = module->has_changed();
    if (is_module_changed ||
        (debug_info ? debug_info->has_changed() : symbol_file && symbol_file->has_changed())) {
        level = SymbolLevel::unreadable;
        problem = is_module_changed ? "it was overwritten while it was in use"
                                    : "its debug file was overwritten while it was in use";
    } else if (debug_info) {
        note(debug_info->split_problem());
        if (debug_info->is_damaged()) note("its debug information is damaged");
    }
    return level != SymbolLevel::unreadable;
}

Region ModuleTables::code_around(uint64_t address) const {
    const auto record = unwind::find_record(module->frame_table(), address);
    const AddressRange range =
        record ? AddressRange{record->start, record->end} : symbols->range_at(address);
    const Region code = slice(module->image().loaded_from(range.start), 0, range.end - range.start);
    return code.contains(address) ? code : Region{};
}

}  // namespace sonde::symbols
