#include "symbols/dynamic_tables.h"

#include <algorithm>

namespace sonde::symbols {
namespace {

// The value of the first entry with this tag, or 0.
uint64_t find_tag(Region dynamic, int64_t tag) {
    for (uint64_t at = 0; const auto entry = read_at<Elf64_Dyn>(dynamic, at); at += sizeof *entry) {
        if (entry->d_tag == DT_NULL) break;
        if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
}

// Whether a symbol table and its names lie where the dynamic section says, less `bias`.
bool tables_fit(const ElfImage& image, Region dynamic, uint64_t bias) {
    const uint64_t size = find_tag(dynamic, DT_STRSZ);
    const auto names = as_text(image.loaded_from(find_tag(dynamic, DT_STRTAB) - bias));
    const auto symbols = as_text(image.loaded_from(find_tag(dynamic, DT_SYMTAB) - bias));
    if (size < 2 || names.size() < size) return false;
    const size_t first_used = symbols.substr(0, 2 * sizeof(Elf64_Sym)).find_first_not_of('\0');
    return names[0] == 0 && names[1] != 0 && names[size - 1] == 0 &&
           first_used / sizeof(Elf64_Sym) == 1;
}

// glibc adds the load address to the dynamic section's pointers in place. It is a whole number of
// pages, so try each page of the image as the home of the names.
uint64_t find_bias(const ElfImage& image, Region dynamic) {
    if (image.is_file() || tables_fit(image, dynamic, 0)) return 0;
    constexpr uint64_t page_size = 4096;
    const uint64_t names = find_tag(dynamic, DT_STRTAB);
    for (const Elf64_Phdr& segment : image.segments()) {
        if (segment.p_type != PT_LOAD) continue;
        for (uint64_t at = 0; at < image.contents(segment).size + page_size; at += page_size) {
            const uint64_t bias =
                (names / page_size - (segment.p_vaddr + at) / page_size) * page_size;
            if (tables_fit(image, dynamic, bias)) return bias;
        }
    }
    return 0;
}

// The last symbol ends the chain of the highest bucket.
uint64_t count_hashed_symbols(Region gnu_hash) {
    ByteReader reader(gnu_hash);
    const uint64_t bucket_count = reader.read<uint32_t>();
    const uint64_t first_hashed = reader.read<uint32_t>();
    const uint64_t filter_words = reader.read<uint32_t>();
    reader.take(sizeof(uint32_t) + filter_words * sizeof(uint64_t));
    uint64_t last = 0;
    for (ByteReader buckets(reader.take(bucket_count * sizeof(uint32_t))); !buckets.at_end();) {
        last = std::max<uint64_t>(last, buckets.read<uint32_t>());
    }
    if (last < first_hashed) return first_hashed;
    reader.take((last - first_hashed) * sizeof(uint32_t));
    while (!reader.at_end() && (reader.read<uint32_t>() & 1) == 0) ++last;
    return last + 1;
}

}  // namespace

SymbolSection find_symbol_section(const ElfImage& image, uint32_t type) {
    const auto& sections = image.sections();
    const auto found = std::ranges::find(sections, type, &Elf64_Shdr::sh_type);
    if (found == sections.end() || found->sh_link >= sections.size()) return {};
    return {image.contents(*found), image.contents(sections[found->sh_link])};
}

DynamicTables find_dynamic_tables(const ElfImage& image) {
    const Elf64_Phdr* segment = image.find_segment(PT_DYNAMIC);
    if (segment == nullptr) {
        // A static executable still has stubs for the functions that are chosen at start-up.
        const Region stubs = image.section_contents(".rela.plt");
        return {.plt_relocations = stubs, .other_relocations = image.section_contents(".rela.dyn")};
    }
    const Region dynamic = image.contents(*segment);
    const uint64_t bias = find_bias(image, dynamic);
    const auto table = [&](int64_t tag, uint64_t size = UINT64_MAX) {
        const uint64_t pointer = find_tag(dynamic, tag);
        return pointer == 0 ? Region{} : slice(image.loaded_from(pointer - bias), 0, size);
    };
    DynamicTables tables{find_symbol_section(image, SHT_DYNSYM), table(DT_VERSYM),
                         table(DT_JMPREL, find_tag(dynamic, DT_PLTRELSZ)),
                         table(DT_RELA, find_tag(dynamic, DT_RELASZ))};
    if (tables.exported.symbols.size == 0) {
        const auto listed = read_at<uint32_t>(table(DT_HASH), sizeof(uint32_t));
        const uint64_t count = listed ? *listed : count_hashed_symbols(table(DT_GNU_HASH));
        tables.exported = {table(DT_SYMTAB, count * sizeof(Elf64_Sym)),
                           table(DT_STRTAB, find_tag(dynamic, DT_STRSZ))};
    }
    tables.soname = string_at(tables.exported.names, find_tag(dynamic, DT_SONAME));
    tables.is_marked_as_program = (find_tag(dynamic, DT_FLAGS_1) & DF_1_PIE) != 0;
    return tables;
}

}  // namespace sonde::symbols
