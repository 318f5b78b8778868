#include "agent/dynamic_symbols.h"

#include <algorithm>

#include "agent/patch.h"

namespace sonde::agent {
namespace {

// The tables that a module's dynamic section points to.
struct Tables {
    Elf64_Sym* symbols = nullptr;
    const char* strings = nullptr;
    const uint16_t* versions = nullptr;
    const uint32_t* gnu_hash = nullptr;
    const uint32_t* old_hash = nullptr;
    const Elf64_Rela* data_relocations = nullptr;
    const Elf64_Rela* call_relocations = nullptr;
    size_t data_count = 0;
    size_t relative_count = 0;  // The first so many data relocations name no symbol.
    size_t call_count = 0;
};

Tables tables_of(const link_map* module) {
    Tables tables;
    for (const Elf64_Dyn* entry = module->l_ld; entry != nullptr && entry->d_tag != DT_NULL;
         ++entry) {
        const uint64_t value = entry->d_un.d_val;
        // The loader relocates these in place, unless the section is read-only.
        const auto point = [&]<class T>(T*& pointer) {
            pointer = reinterpret_cast<T*>(value < module->l_addr ? value + module->l_addr : value);
        };
        switch (entry->d_tag) {
            case DT_SYMTAB:
                point(tables.symbols);
                break;
            case DT_STRTAB:
                point(tables.strings);
                break;
            case DT_VERSYM:
                point(tables.versions);
                break;
            case DT_GNU_HASH:
                point(tables.gnu_hash);
                break;
            case DT_HASH:
                point(tables.old_hash);
                break;
            case DT_RELA:
                point(tables.data_relocations);
                break;
            case DT_JMPREL:
                point(tables.call_relocations);
                break;
            case DT_RELASZ:
                tables.data_count = value / sizeof(Elf64_Rela);
                break;
            case DT_RELACOUNT:
                tables.relative_count = value;
                break;
            case DT_PLTRELSZ:
                tables.call_count = value / sizeof(Elf64_Rela);
                break;
            default:
                break;
        }
    }
    return tables;
}

bool defines(const Tables& tables, uint32_t index, std::string_view name) {
    constexpr uint16_t not_the_default_version = 0x8000;
    const Elf64_Sym& symbol = tables.symbols[index];
    return symbol.st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) != STB_LOCAL &&
           name == tables.strings + symbol.st_name &&
           (tables.versions == nullptr || (tables.versions[index] & not_the_default_version) == 0);
}

// Both searches return a symbol's index, or 0.
uint32_t search_gnu_hash(const Tables& tables, std::string_view name) {
    uint32_t hash = 5381;
    for (const char letter : name) hash = hash * 33 + static_cast<uint8_t>(letter);
    const uint32_t bucket_count = tables.gnu_hash[0];
    const uint32_t first_hashed = tables.gnu_hash[1];
    const size_t filter_words = tables.gnu_hash[2];
    const uint32_t* buckets = tables.gnu_hash + 4 + 2 * filter_words;
    for (uint32_t index = bucket_count != 0 ? buckets[hash % bucket_count] : 0; index != 0;
         ++index) {
        const uint32_t link = buckets[bucket_count + index - first_hashed];
        if ((link | 1) == (hash | 1) && defines(tables, index, name)) return index;
        if ((link & 1) != 0) break;
    }
    return 0;
}

uint32_t search_old_hash(const Tables& tables, std::string_view name) {
    uint32_t hash = 0;
    for (const char letter : name) {
        hash = (hash << 4) + static_cast<uint8_t>(letter);
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    const uint32_t bucket_count = tables.old_hash[0];
    const uint32_t* buckets = tables.old_hash + 2;
    uint32_t index = bucket_count != 0 ? buckets[hash % bucket_count] : 0;
    while (index != 0 && !defines(tables, index, name)) index = buckets[bucket_count + index];
    return index;
}

Definition find_from(const link_map* module, std::string_view name) {
    const link_map* own = own_module();
    for (; module != nullptr; module = module->l_next) {
        if (module == own) continue;
        if (const Definition found = find_in(module, name)) return found;
    }
    return {};
}

void replace(void** reference, const Rebinding& rebinding) {
    edit(reference, [&] { __sync_bool_compare_and_swap(reference, rebinding.from, rebinding.to); });
}

void rebind(const link_map* module, const Tables& tables, const Elf64_Rela& relocation,
            std::span<const Rebinding> rebindings) {
    const uint32_t type = ELF64_R_TYPE(relocation.r_info);
    if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT && type != R_X86_64_64) return;
    auto** reference = reinterpret_cast<void**>(module->l_addr + relocation.r_offset);
    const Elf64_Sym& symbol = tables.symbols[ELF64_R_SYM(relocation.r_info)];
    for (const Rebinding& rebinding : rebindings) {
        if (*reference == rebinding.from && rebinding.name == tables.strings + symbol.st_name) {
            return replace(reference, rebinding);
        }
    }
}

}  // namespace

void* Definition::address() const {
    if (symbol == nullptr) return nullptr;
    const uint64_t value = module->l_addr + symbol->st_value;
    if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC) {
        return reinterpret_cast<void* (*)()>(value)();
    }
    return reinterpret_cast<void*>(value);
}

const link_map* own_module() {
    const link_map* module = _r_debug.r_map;
    while (module != nullptr && module->l_ld != _DYNAMIC) module = module->l_next;
    return module;
}

Definition find_in(const link_map* module, std::string_view name) {
    const Tables tables = tables_of(module);
    uint32_t index = 0;
    if (tables.gnu_hash != nullptr) {
        index = search_gnu_hash(tables, name);
    } else if (tables.old_hash != nullptr) {
        index = search_old_hash(tables, name);
    }
    return index != 0 ? Definition{module, &tables.symbols[index]} : Definition{};
}

Definition find_first(std::string_view name) { return find_from(_r_debug.r_map, name); }

Definition find_next(std::string_view name) {
    const Definition next = find_from(own_module(), name);
    return next ? next : find_first(name);
}

Definition find_in_glibc(std::string_view name) {
    for (const link_map* module = _r_debug.r_map; module != nullptr; module = module->l_next) {
        const std::string_view path = module->l_name;
        if (!path.ends_with("/libc.so.6") && !path.ends_with("/libpthread.so.0")) continue;
        if (const Definition found = find_in(module, name)) return found;
    }
    return {};
}

void redirect_lookups(Definition definition, void* replacement) {
    Elf64_Sym* symbol = definition.symbol;
    edit(symbol, [&] {
        symbol->st_info = ELF64_ST_INFO(ELF64_ST_BIND(symbol->st_info), STT_FUNC);
        symbol->st_value = reinterpret_cast<uint64_t>(replacement) - definition.module->l_addr;
    });
}

void restore_lookups(Definition definition, const Elf64_Sym& original) {
    edit(definition.symbol, [&] {
        definition.symbol->st_value = original.st_value;
        definition.symbol->st_info = original.st_info;
    });
}

void rebind_variables(uint64_t module, std::span<const Rebinding> rebindings) {
    constexpr uint64_t most_bytes = 8 << 20;  // Reading a large, empty array would map its pages.
    std::array<const Rebinding*, 16> wanted{};
    size_t count = 0;
    for (const Rebinding& rebinding : rebindings) {
        const bool is_common = rebinding.name == "free" || rebinding.name == "malloc" ||
                               rebinding.name == "calloc" || rebinding.name == "realloc";
        if (is_common && count < wanted.size()) wanted[count++] = &rebinding;
    }
    for (size_t index = 0; count != 0; ++index) {
        const AddressRange data = data_of_module(module, index);
        if (data.size == 0) return;
        const uint64_t end = data.start + std::min(data.size, most_bytes);
        for (uint64_t address = (data.start + 7) & -8; address + 8 <= end; address += 8) {
            if (address == page_start(address) && !is_readable(address)) break;
            auto** word = reinterpret_cast<void**>(address);
            for (const Rebinding* rebinding : std::span(wanted).first(count)) {
                if (*word == rebinding->from) replace(word, *rebinding);
            }
        }
    }
}

void rebind_references(std::span<const Rebinding> rebindings) {
    if (rebindings.empty()) return;
    for (const link_map* module = _r_debug.r_map; module != nullptr; module = module->l_next) {
        const Tables tables = tables_of(module);
        for (size_t i = tables.relative_count; i < tables.data_count; ++i) {
            rebind(module, tables, tables.data_relocations[i], rebindings);
        }
        for (size_t i = 0; i < tables.call_count; ++i) {
            rebind(module, tables, tables.call_relocations[i], rebindings);
        }
    }
}

}  // namespace sonde::agent
