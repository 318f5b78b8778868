#include "symbols/function_ranges.h"

#include <absl/container/flat_hash_map.h>
#include <dwarf.h>
#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <charconv>

#include "base/function_name.h"
#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/module_tables.h"

namespace sonde::symbols {
namespace {

using Listed = SymbolTable::Listed;

// Code that something says is a function, in link-time addresses.
struct Claim {
    AddressRange range;
    uint64_t entry = range.start;
    uint64_t original = entry;
    bool is_stub = false;
};

// A function's own first row is the common one, in which only the return address is on the stack.
bool starts_inside_frame(const unwind::FunctionRecord& record) {
    if (record.instructions.size == 0 || record.is_signal_frame) return false;
    const uint8_t first = record.instructions.data[0];
    return first == DW_CFA_def_cfa_offset || first == DW_CFA_def_cfa ||
           first == DW_CFA_def_cfa_expression;
}

// Collects claims in rising order of trust: where they overlap, the last one wins.
class Claims {
public:
    explicit Claims(const ModuleTables& tables)
        : module_(*tables.module), is_full_(tables.symbols->is_full()) {
        const std::vector<Listed> symbols = tables.symbols->list();
        claims_.reserve(module_.frame_table().index_size + symbols.size());
        add_records();
        add_unsized(symbols);
        add_sized(symbols);
        join_copies(symbols, *tables.symbols);
        add_stubs();
    }

    std::vector<FunctionRange> settle() const {
        std::vector<RangeMap::Entry> entries;
        entries.reserve(claims_.size());
        for (const Claim& claim : claims_) {
            entries.push_back({claim.range, static_cast<uint32_t>(entries.size())});
        }
        std::vector<FunctionRange> ranges;
        for (const auto& [range, number] : RangeMap(std::move(entries)).entries()) {
            const Claim& claim = claims_[number];
            const auto start = module_.offset_of(range.start);
            if (!start || (!ranges.empty() && *start < ranges.back().end)) continue;
            const auto offset_of = [&, at = range.start](uint64_t address) {
                return address == at ? *start : module_.offset_of(address).value_or(*start);
            };
            ranges.push_back({*start,
                              *start + std::min<uint64_t>(range.end - range.start, INT32_MAX),
                              offset_of(claim.entry), offset_of(claim.original), claim.is_stub});
        }
        return ranges;
    }

private:
    // GCC writes the record of a function's cold piece straight after the function's own, and the
    // linker keeps that order though it moves the code. So the pieces are known without symbols.
    void add_records() {
        constexpr uint64_t most_padding = 64;
        const unwind::FrameTable& table = module_.frame_table();
        std::vector<int32_t> places(table.index_size);
        for (size_t row = 0; row < places.size(); ++row) {
            unwind::IndexEntry entry{};
            std::memcpy(&entry, table.index + row * sizeof entry, sizeof entry);
            places[row] = entry.record;
        }
        std::ranges::sort(places);
        AddressRange previous;
        for (const int32_t place : places) {
            const auto record = unwind::read_record(table.records, table.index_base + place);
            if (!record || record->end <= record->start) continue;
            const AddressRange range{record->start, record->end};
            const bool is_apart = previous.end != 0 && range.start - previous.end >= most_padding;
            if (is_apart && is_full_) written_after_[range.start] = previous.start;
            const bool is_cold = is_apart && starts_inside_frame(*record);
            claims_.push_back({range, is_cold ? previous.start : range.start});
            previous = range;
        }
    }

    // One that starts an unwind record has that record's claim.
    void add_unsized(const std::vector<Listed>& symbols) {
        if (!is_full_) return;
        for (size_t i = 0; i < symbols.size(); ++i) {
            const uint64_t start = symbols[i].start;
            const uint64_t next = i + 1 < symbols.size() ? symbols[i + 1].start : UINT64_MAX;
            if (symbols[i].size != 0 || next == start) continue;
            const Elf64_Shdr* section = module_.image().code_section_at(start);
            if (section == nullptr || unwind::find_record(module_.frame_table(), start)) continue;
            // Below the records' claims.
            claims_.push_back({{start, std::min(next, section->sh_addr + section->sh_size)}});
            ++unsized_count_;
        }
        std::rotate(claims_.begin(), claims_.end() - unsized_count_, claims_.end());
    }

    void add_sized(const std::vector<Listed>& symbols) {
        first_sized_ = claims_.size();
        for (size_t i = 0; i < symbols.size(); ++i) {
            const Listed& symbol = symbols[i];
            const bool is_last_alias =
                i + 1 == symbols.size() || symbols[i + 1].start != symbol.start;
            if (is_last_alias && symbol.size != 0) {
                claims_.push_back({{symbol.start, symbol.start + symbol.size}});
            }
        }
    }

    Claim* sized_claim_at(uint64_t start) {
        const auto found =
            std::ranges::lower_bound(claims_.begin() + first_sized_, claims_.end(), start, {},
                                     [](const Claim& claim) { return claim.range.start; });
        return found != claims_.end() && found->range.start == start ? &*found : nullptr;
    }

    static bool is_copy(const Listed& symbol) {
        const std::string_view name = symbol.symbol.substr(0, symbol.symbol.find('@'));
        return name.find('.') != name.npos && !name.ends_with(source_name(name)) &&
               !name.ends_with(".localalias");
    }

    // Clones and pieces have their function's name and a suffix. Static functions can share a name,
    // and then the nearest is meant.
    void join_copies(const std::vector<Listed>& symbols, const SymbolTable& table) {
        std::vector<const Listed*> copies;
        absl::flat_hash_map<std::string_view, std::vector<uint64_t>> originals;
        for (const Listed& symbol : symbols) {
            if (!is_copy(symbol)) continue;
            copies.push_back(&symbol);
            originals.try_emplace(source_name(symbol.symbol));
        }
        if (copies.empty()) return;
        for (const Listed& symbol : symbols) {
            const auto found = originals.find(source_name(symbol.symbol));
            if (found != originals.end() && !is_copy(symbol)) found->second.push_back(symbol.start);
        }
        // Cold pieces last, since they can belong to the other copies.
        std::stable_partition(copies.begin(), copies.end(), [](const Listed* copy) {
            return fragment_suffix(copy->symbol) != ".cold";
        });
        for (const Listed* copy : copies) {
            Claim* claim = sized_claim_at(copy->start);
            if (claim == nullptr) continue;
            const std::string_view suffix = fragment_suffix(copy->symbol);
            std::vector<uint64_t>& starts = originals[source_name(copy->symbol)];
            if (starts.empty()) starts.push_back(copy->start);
            claim->original = std::ranges::min(starts, {}, [&](uint64_t start) {
                return std::max(start, copy->start) - std::min(start, copy->start);
            });
            if (!suffix.empty()) claim->entry = claim->original;
            const auto before = written_after_.find(copy->start);
            if (suffix != ".cold" || before == written_after_.end()) continue;
            const Claim* hot = sized_claim_at(before->second);
            if (hot != nullptr && (starts.size() == 1 ? hot->original == claim->original
                                                      : table.name_at(hot->range.start) ==
                                                            source_name(copy->symbol))) {
                claim->entry = hot->entry;
                claim->original = hot->original;
            }
        }
    }

    void add_stubs() {
        const ElfImage& image = module_.image();
        for (const Elf64_Shdr& section : image.sections()) {
            if ((section.sh_flags & SHF_EXECINSTR) == 0 || !is_stub_section(image.name_of(section)))
                continue;
            const uint64_t size =
                (section.sh_entsize != 0 ? section.sh_entsize : section.sh_addralign) == 8 ? 8 : 16;
            for (Region rest = image.contents(section); rest.size != 0; rest = slice(rest, size)) {
                const uint64_t end = rest.address + std::min(size, rest.size);
                claims_.push_back({.range = {rest.address, end}, .is_stub = true});
            }
        }
    }

    const ElfFile& module_;
    bool is_full_;
    std::vector<Claim> claims_;
    ptrdiff_t unsized_count_ = 0;
    ptrdiff_t first_sized_ = 0;
    absl::flat_hash_map<uint64_t, uint64_t> written_after_;  // The starts of two unwind records.
};

// A function's name as the user typed it.
class WantedName {
public:
    explicit WantedName(std::string_view name)
        : name_(name), parsed_(demangle(name)), is_pattern_(name.find_first_of("*?") != name.npos) {
        word_ = parsed_.plain();
        if (word_.starts_with('~')) word_.erase(0, 1);
        if (word_.starts_with("operator") || word_.starts_with('{') || is_pattern_) word_.clear();
        // As in "operator*" and "parse(char*)".
        const size_t wildcard = name.find_first_of("*?");
        if (name.find("operator") < wildcard || name.find_first_of("(<") < wildcard) {
            is_pattern_ = false;
        }
    }

    const std::string& plain() const { return parsed_.plain(); }

    bool means(std::string_view symbol) const {
        if (symbol == name_) return true;
        if (symbol.find(word_) == symbol.npos) return false;
        const std::string whole = demangle(source_name(symbol));
        const base::FunctionName parsed(whole);
        return parsed_.means(parsed) ||
               (is_pattern_ && (fits(whole) || fits(parsed.qualified()) || fits(parsed.plain())));
    }

private:
    bool fits(const std::string& text) const {
        return fnmatch(name_.c_str(), text.c_str(), 0) == 0;
    }

    std::string name_;
    base::FunctionName parsed_;
    bool is_pattern_;
    std::string word_;  // What a mangled name must hold, to be worth demangling.
};

// The address in a name such as "libfoo.so+0x1a40".
std::optional<uint64_t> address_in_name(std::string_view name, const ElfFile& module) {
    const std::string prefix = fmt::format("{}+0x", base::file_name(module.path()));
    if (!name.starts_with(prefix)) return std::nullopt;
    uint64_t address = 0;
    const auto [end, error] =
        std::from_chars(name.begin() + prefix.size(), name.end(), address, 16);
    return error == std::errc() && end == name.end() ? std::optional(address) : std::nullopt;
}

}  // namespace

FunctionRanges::FunctionRanges(std::shared_ptr<const ElfFile> file) {
    DebugSearch search{.download_limit = {}};
    tables_ =
        std::make_unique<ModuleTables>(std::move(file), search, profile::SymbolLevel::functions);
    ranges_ = Claims(*tables_).settle();
}

FunctionRanges::~FunctionRanges() = default;

const FunctionRange* FunctionRanges::find(uint64_t offset) const {
    const auto next = std::ranges::upper_bound(ranges_, offset, {}, &FunctionRange::end);
    return next != ranges_.end() && next->start <= offset ? &*next : nullptr;
}

std::vector<uint64_t> FunctionRanges::find_named(std::string_view name) const {
    std::vector<uint64_t> originals;
    const auto add = [&](uint64_t address) {
        const auto offset = tables_->module->offset_of(address);
        const FunctionRange* range = offset ? find(*offset) : nullptr;
        if (range != nullptr && !range->is_stub) originals.push_back(range->original);
    };
    if (const auto address = address_in_name(name, *tables_->module)) add(*address);
    const WantedName wanted(name);
    const std::vector<Listed> symbols = tables_->symbols->list();
    bool is_indirect = false;
    for (const Listed& symbol : symbols) {
        if (!wanted.means(symbol.symbol)) continue;
        is_indirect |= symbol.is_indirect;
        if (!symbol.is_indirect) add(symbol.start);
    }
    for (const Listed& symbol : is_indirect ? std::span(symbols) : std::span<const Listed>()) {
        if (is_version_of(symbol.symbol, wanted.plain())) add(symbol.start);
    }
    return originals;
}

}  // namespace sonde::symbols
