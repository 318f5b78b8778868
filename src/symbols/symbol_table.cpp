#include "symbols/symbol_table.h"

#include <algorithm>
#include <array>
#include <tuple>

namespace sonde::symbols {
namespace {

constexpr size_t npos = std::string_view::npos;

// Removes one ".word" or ".word.123" that marks a clone.
bool remove_clone_suffix(std::string_view& name) {
    static constexpr std::array<std::string_view, 10> words = {
        ".cold",       ".part", ".isra",   ".constprop",   ".lto_priv",
        ".localalias", ".llvm", ".__uniq", ".specialized", ".__part"};
    std::string_view rest = name;
    const size_t last = rest.find_last_not_of("0123456789");
    if (last != npos && rest[last] == '.') rest = rest.substr(0, last);
    for (const std::string_view word : words) {
        if (rest.size() > word.size() && rest.ends_with(word)) {
            name = rest.substr(0, rest.size() - word.size());
            return true;
        }
    }
    return false;
}

// 0 if the symbol is the declared name, 1 if it could be its mangled form, else 2. A name that
// starts with an underscore is a library's own, and gives way to a public alias.
int distance_from(std::string_view declared, std::string_view symbol) {
    if (declared.empty() || declared[0] == '_') return 2;
    if (symbol == declared) return 0;
    const std::string_view identifier = declared.substr(0, declared.find('<'));
    return symbol.starts_with("_Z") && symbol.find(identifier) != npos ? 1 : 2;
}

}  // namespace

std::string_view source_name(std::string_view symbol) {
    if (const size_t version = symbol.find('@'); version != 0) symbol = symbol.substr(0, version);
    constexpr std::string_view internal = "__GI_";
    if (symbol.starts_with(internal) && symbol != internal) symbol.remove_prefix(internal.size());
    while (symbol.find('.') != npos && remove_clone_suffix(symbol)) continue;
    return symbol;
}

std::string_view fragment_suffix(std::string_view symbol) {
    if (symbol.find(".cold") != npos) return ".cold";
    return symbol.find(".part.") != npos ? ".part" : "";
}

bool is_version_of(std::string_view symbol, const std::string& name) {
    if (!symbol.starts_with("__" + name + '_')) return false;
    symbol.remove_prefix(name.size() + 3);
    return std::ranges::any_of(
        std::initializer_list<std::string_view>{"sse", "ssse", "avx", "evex", "erms", "fma"},
        [&](std::string_view processor) { return symbol.starts_with(processor); });
}

SymbolTable::SymbolTable(const ElfFile& module, SymbolSection full, const DynamicTables& dynamic)
    : module_(module), full_names_(full.names), exported_names_(dynamic.exported.names) {
    entries_.reserve((full.symbols.size + dynamic.exported.symbols.size) / sizeof(Elf64_Sym));
    add(full, {}, false);
    add(dynamic.exported, dynamic.versions, true);
    // Aliases end with the longest.
    std::ranges::sort(entries_, [](const Entry& left, const Entry& right) {
        return left.start != right.start ? left.start < right.start : left.size < right.size;
    });
    uint64_t reach = 0;
    for (Entry& entry : entries_) entry.reach = reach = std::max(reach, entry.start + entry.size);
}

void SymbolTable::add(SymbolSection section, Region versions, bool is_exported) {
    for (size_t row = 0;; ++row) {
        const auto symbol = read_at<Elf64_Sym>(section.symbols, row * sizeof(Elf64_Sym));
        if (!symbol) return;
        if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS || symbol->st_name == 0 ||
            symbol->st_value == 0 || symbol->st_size > UINT32_MAX) {
            continue;
        }
        const uint8_t type = ELF64_ST_TYPE(symbol->st_info);
        const uint8_t binding = ELF64_ST_BIND(symbol->st_info);
        // Assembly often leaves out a function's type. Local labels are not functions.
        const bool is_untyped_code = type == STT_NOTYPE &&
                                     (binding != STB_LOCAL || symbol->st_size != 0) &&
                                     module_.image().code_section_at(symbol->st_value) != nullptr;
        if (type != STT_FUNC && type != STT_GNU_IFUNC && !is_untyped_code) continue;
        constexpr uint16_t hidden = 0x8000;
        const auto version = read_at<uint16_t>(versions, row * sizeof(uint16_t)).value_or(0);
        entries_.push_back({symbol->st_value, 0, static_cast<uint32_t>(symbol->st_size),
                            symbol->st_name, binding, is_exported, (version & hidden) != 0,
                            type == STT_GNU_IFUNC});
    }
}

// A symbol without a size owns the unwind-table range that it starts. Code with no such range is
// its own up to the next symbol, provided that the table lists every function.
bool SymbolTable::unsized_covers(const Entry& entry, uint64_t address) const {
    const unwind::FrameTable& table = module_.frame_table();
    if (const auto record = unwind::find_record(table, address))
        return record->start == entry.start;
    if (address == entry.start) return true;
    const Elf64_Shdr* section = module_.image().code_section_at(address);
    return full_names_.size != 0 && section != nullptr && entry.start >= section->sh_addr &&
           !unwind::find_record(table, entry.start);
}

std::span<const SymbolTable::Entry> SymbolTable::aliases_at(uint64_t address) const {
    auto end = std::ranges::upper_bound(entries_, address, {}, &Entry::start);
    if (end == entries_.begin()) return {};
    if (end[-1].reach > address) {
        while (end[-1].start + end[-1].size <= address) --end;
    } else if (end[-1].size != 0 || !unsized_covers(end[-1], address)) {
        return {};
    }
    const auto covers_too = [&](const Entry& entry) {
        return entry.start == end[-1].start &&
               (end[-1].size == 0 || entry.start + entry.size > address);
    };
    auto first = end - 1;
    while (first != entries_.begin() && covers_too(first[-1])) --first;
    return {first, end};
}

std::string_view SymbolTable::raw_name(const Entry& entry) const {
    return string_at(entry.is_exported ? exported_names_ : full_names_, entry.name);
}

AddressRange SymbolTable::range_at(uint64_t address) const {
    const std::span<const Entry> aliases = aliases_at(address);
    if (aliases.empty()) return {};
    return {aliases.back().start, aliases.back().start + aliases.back().size};
}

std::string_view SymbolTable::fragment_at(uint64_t address) const {
    const std::span<const Entry> aliases = aliases_at(address);
    return aliases.empty() ? "" : fragment_suffix(raw_name(aliases.back()));
}

std::vector<SymbolTable::Listed> SymbolTable::list() const {
    std::vector<Listed> functions;
    functions.reserve(entries_.size());
    for (const Entry& entry : entries_) {
        functions.push_back({raw_name(entry), entry.start, entry.size, entry.is_indirect});
    }
    return functions;
}

std::string_view SymbolTable::name_at(uint64_t address) const { return name_of({&address, 1}, {}); }

std::string_view SymbolTable::name_of(std::span<const uint64_t> addresses,
                                      std::string_view declared) const {
    using Rank = std::tuple<int, size_t, bool, bool, bool, size_t, std::string_view>;
    std::optional<Rank> best;
    for (const uint64_t address : addresses) {
        for (const Entry& entry : aliases_at(address)) {
            const std::string_view raw = raw_name(entry);
            const std::string_view name = source_name(raw);
            if (name.empty()) continue;
            const bool is_old =
                entry.is_old_version || (raw.find('@') != npos && raw.find("@@") == npos);
            const Rank rank{distance_from(declared, name),
                            name.find_first_not_of('_'),
                            entry.binding == STB_LOCAL,
                            is_old,
                            entry.binding == STB_WEAK,
                            name.size(),
                            name};
            if (!best || rank < *best) best = rank;
        }
    }
    return best ? std::get<std::string_view>(*best) : std::string_view();
}

}  // namespace sonde::symbols
