#include "symbols/debug_info.h"

#include <algorithm>
#include <future>

#include "symbols/optimisation.h"

namespace sonde::symbols {

uint64_t entry_of(const Node& node, const UnitIndex::Scope& scope) {
    const Value entry = node[DW_AT_entry_pc];
    if (!entry) return scope.start;
    const uint64_t address = node.unit().address(entry).value_or(scope.start + entry.number);
    return address != 0 ? address : scope.start;
}

bool is_part_of_itself(const Entry& call, const SourceFunction& function) {
    return function.column != 0 && call.call_column.number == function.column &&
           call.call_line.number == function.line;
}

DebugInfo::DebugInfo(const ElfFile& module, const DebugFile& file, const DebugFile& supplement,
                     const SymbolTable& symbols, StringPool& strings)
    : module_(module),
      file_(file.image, false),
      split_units_({module.path(), file.path}),
      cache_(*file.image),
      names_(cache_, symbols, strings) {
    if (supplement.image) file_.supplement = &supplement_.emplace(supplement.image, false);
    read_listed_ranges();
}

void DebugInfo::read_listed_ranges() {
    std::vector<RangeMap::Entry> entries;
    for (ByteReader sets(file_.aranges.read()); !sets.at_end();) {
        const uint64_t set_start = sets.address();
        Encoding encoding;
        ByteReader set(sets.take(read_length(sets, encoding)));
        const auto version = set.read<uint16_t>();
        const uint64_t unit = read_number(set, encoding.offset_size);
        const auto address_size = set.read<uint8_t>();
        set.take((set_start - set.address()) % (2 * sizeof(uint64_t)));
        if (version != 2 || address_size != sizeof(uint64_t)) continue;
        const size_t count_before = entries.size();
        // Discarded code can look like the list's terminator, so go by its length.
        while (!set.at_end()) {
            const auto start = set.read<uint64_t>();
            const auto size = set.read<uint64_t>();
            if (file_.image->code_section_at(start) == nullptr) continue;
            entries.push_back({{start, start + size}, static_cast<uint32_t>(unit_offsets_.size())});
        }
        if (entries.size() > count_before) unit_offsets_.push_back(unit);
    }
    // Every unit that uses an inline function can claim the one copy that the linker kept, which
    // is the first unit's. So number them backwards, for the first to win.
    std::ranges::reverse(unit_offsets_);
    for (RangeMap::Entry& entry : entries) entry.value = unit_offsets_.size() - 1 - entry.value;
    listed_ = RangeMap(std::move(entries));
}

// Clang lists none of its units, and one module can have code from both compilers.
void DebugInfo::read_unlisted_ranges() {
    std::vector<uint64_t> listed = unit_offsets_;
    std::ranges::sort(listed);
    std::vector<RangeMap::Entry> entries;
    std::vector<AddressRange> ranges;
    const std::vector<uint64_t>& all = file_.list_units();
    for (auto offset = all.rbegin(); offset != all.rend(); ++offset) {
        const Unit* unit =
            std::ranges::binary_search(listed, *offset) ? nullptr : file_.unit_at(*offset);
        if (unit == nullptr) continue;
        unit->read_ranges(unit->root, ranges);
        for (const AddressRange range : ranges) {
            if (file_.image->code_section_at(range.start) == nullptr) continue;
            entries.push_back({range, static_cast<uint32_t>(unit_offsets_.size())});
        }
        unit_offsets_.push_back(*offset);
    }
    unlisted_.emplace(std::move(entries));
}

Unit* DebugInfo::unit_at(uint64_t address) {
    auto number = listed_.find(address);
    if (!number) {
        if (!unlisted_) read_unlisted_ranges();
        number = unlisted_->find(address);
    }
    return number ? file_.unit_at(unit_offsets_[*number]) : nullptr;
}

Unit& DebugInfo::with_entries(Unit& unit) {
    if (!unit.split_name) return unit;
    const auto [found, is_new] = split_of_.try_emplace(&unit);
    if (is_new) found->second = split_units_.find(unit);
    return found->second != nullptr ? *found->second : unit;
}

std::vector<Symbol> DebugInfo::resolve(uint64_t address, Scopes* scopes) {
    Unit* const in_module = unit_at(address);
    if (in_module == nullptr) return {Symbol{}};
    Unit& unit = with_entries(*in_module);
    LineTable& lines = cache_.lines(unit);
    const UnitIndex& index = cache_.index(unit);

    std::vector<Symbol> frames;
    LineTable::Position position = lines.find(address);
    bool is_same_call = false;
    for (uint32_t number = index.scope_at(address); number != UnitIndex::none;) {
        const UnitIndex::Scope& scope = index.scopes()[number];
        const SourceFunction function = names_.describe({&unit, scope.entry});
        if (!is_same_call || frames.back().symbol != function.symbol) {
            frames.push_back({function.symbol, true, function.file, function.line, position.file,
                              position.line});
            if (scopes != nullptr) scopes->frames.push_back({&unit, scope.entry});
        }
        if (scopes != nullptr) scopes->function = {&unit, scope.entry};
        number = scope.caller;
        if (number == UnitIndex::none) {
            const auto [known, is_new] = is_unoptimised_.try_emplace(&unit);
            if (is_new) known->second = is_unoptimised({&unit, scope.entry});
            frames.back().is_unoptimised = known->second;
            break;
        }
        const Entry call = read_entry({&unit, scope.entry});
        position = {call.call_file ? lines.file(call.call_file.number) : "",
                    static_cast<uint32_t>(call.call_line.number)};
        is_same_call = is_part_of_itself(call, function);
    }
    if (frames.empty()) frames.push_back({.file = position.file, .line = position.line});
    if (unit.file->has_bad_data) file_.has_bad_data = true;
    return frames;
}

uint64_t DebugInfo::same_until(uint64_t address) {
    Unit* const in_module = unit_at(address);
    uint64_t end = listed_.same_until(address);
    if (unlisted_) end = std::min(end, unlisted_->same_until(address));
    if (in_module == nullptr) return end;
    const Unit& unit = with_entries(*in_module);
    return std::min(
        {end, cache_.lines(unit).same_until(address), cache_.index(unit).same_until(address)});
}

Node DebugInfo::function_at(uint64_t address) {
    Scopes scopes;
    resolve(address, &scopes);
    return Node(scopes.function);
}

// Clang marks the end. GCC gives the prologue a row, and the first statement the next.
AddressRange DebugInfo::prologue_of(const Node& function) {
    if (!function) return {};
    std::vector<AddressRange> ranges;
    function.unit().read_ranges(read_entry(function.ref()), ranges);
    if (ranges.empty()) return {};
    const AddressRange code = ranges.front();
    const auto& all = cache_.lines(function.unit()).statements();
    const auto first =
        std::ranges::lower_bound(all, code.start, {}, &LineTable::Statement::address);
    const auto end = std::ranges::lower_bound(all, code.end, {}, &LineTable::Statement::address);
    auto body = std::ranges::find_if(first, end, &LineTable::Statement::ends_prologue);
    if (body == end) {
        body = std::ranges::upper_bound(first, end, code.start, {}, &LineTable::Statement::address);
    }
    return {code.start, body != end ? body->address : code.start};
}

std::string_view DebugInfo::checksum_of(uint64_t address, std::string_view path) {
    const Unit* unit = unit_at(address);
    return unit != nullptr ? cache_.lines(*unit).checksum_of(path) : "";
}

std::vector<Unit*> DebugInfo::units() {
    file_.info.read();  // At once, which is quicker than in steps.
    std::vector<Unit*> all;
    for (const uint64_t offset : file_.list_units()) {
        if (Unit* unit = file_.unit_at(offset)) all.push_back(&with_entries(*unit));
    }
    return all;
}

void DebugInfo::warm_up() {
    // It is about as large as the others together.
    auto entries =
        std::async(std::launch::async | std::launch::deferred, [&] { file_.info.read(); });
    for (DebugSection* section : {&file_.abbrev, &file_.line, &file_.str, &file_.line_str,
                                  &file_.rnglists, &file_.ranges}) {
        section->read();
    }
    entries.get();
}

bool DebugInfo::has_changed() const {
    return (file_.image.get() != &module_.image() && file_.image->has_changed()) ||
           (supplement_ && supplement_->image->has_changed()) || split_units_.has_changed();
}

}  // namespace sonde::symbols
