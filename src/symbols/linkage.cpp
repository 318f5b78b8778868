#include "symbols/linkage.h"

#include "symbols/debug_files.h"

namespace sonde::symbols {
namespace {

void visit_functions(SymbolSection section, Region versions,
                     const std::function<void(const LinkedFunction&)>& visit) {
    constexpr uint16_t hidden = 0x8000;
    for (size_t row = 0;
         const auto symbol = read_at<Elf64_Sym>(section.symbols, row * sizeof(Elf64_Sym)); ++row) {
        const uint8_t type = ELF64_ST_TYPE(symbol->st_info);
        const bool is_import = symbol->st_shndx == SHN_UNDEF;
        if (type != STT_FUNC && type != STT_GNU_IFUNC && (!is_import || type != STT_NOTYPE)) {
            continue;
        }
        const std::string_view name = string_at(section.names, symbol->st_name);
        const size_t at = name.find('@');
        const auto version = read_at<uint16_t>(versions, row * sizeof(uint16_t)).value_or(0);
        visit({.name = name.substr(0, at),
               .address = is_import ? 0 : symbol->st_value,
               .size = symbol->st_size,
               .is_local = ELF64_ST_BIND(symbol->st_info) == STB_LOCAL,
               .is_indirect = type == STT_GNU_IFUNC,
               .is_old_version =
                   (version & hidden) != 0 || (at != name.npos && name.rfind('@') == at)});
    }
}

}  // namespace

Linkage::Linkage(std::shared_ptr<const ElfFile> module)
    : module_(std::move(module)), dynamic_(find_dynamic_tables(module_->image())) {}

bool Linkage::is_program() const {
    const ElfImage& image = module_->image();
    return image.header().e_type == ET_EXEC || dynamic_.is_marked_as_program ||
           (soname().empty() && image.find_segment(PT_INTERP) != nullptr);
}

bool Linkage::is_static_program() const {
    return is_program() && module_->image().find_segment(PT_INTERP) == nullptr;
}

bool Linkage::find_full_symbols(bool or_debug_file) {
    full_ = find_symbol_section(module_->image(), SHT_SYMTAB);
    if (full_.symbols.size == 0 && or_debug_file) {
        DebugSearch search{.download_limit = {}};
        debug_file_ = find_debug_file(*module_, search).image;
        if (!debug_file_) debug_file_ = unpack_mini_debug_info(module_->image());
        if (debug_file_) full_ = find_symbol_section(*debug_file_, SHT_SYMTAB);
    }
    return full_.symbols.size != 0;
}

void Linkage::for_each_function(const std::function<void(const LinkedFunction&)>& visit) const {
    visit_functions(full_, {}, visit);
    visit_functions(dynamic_.exported, dynamic_.versions, visit);
}

std::string_view Linkage::constants() const {
    return as_text(module_->image().section_contents(".rodata"));
}

}  // namespace sonde::symbols
