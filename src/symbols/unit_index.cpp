#include "symbols/unit_index.h"

#include <algorithm>

namespace sonde::symbols {
namespace {

bool is_declaration(uint32_t tag) {
    return tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_structure_type ||
           tag == DW_TAG_class_type || tag == DW_TAG_union_type || tag == DW_TAG_module;
}

}  // namespace

UnitIndex::UnitIndex(const Unit& unit, const ElfImage& module) {
    struct Context {
        uint32_t scope = none;
        uint32_t declaration = none;
    };
    std::vector<Context> path(1);
    std::vector<AddressRange> ranges;
    std::vector<RangeMap::Entry> mapped;

    const auto add_scope = [&](uint64_t offset, const Entry& entry, uint32_t caller) {
        unit.read_ranges(entry, ranges);
        std::erase_if(ranges,
                      [&](AddressRange range) { return !module.code_section_at(range.start); });
        if (ranges.empty()) return none;
        const auto number = static_cast<uint32_t>(scopes_.size());
        scopes_.push_back({offset, ranges.front().start, caller});
        for (const AddressRange range : ranges) mapped.push_back({range, number});
        return number;
    };

    ByteReader reader(unit.entries);
    while (!reader.at_end()) {
        const uint64_t offset = reader.address();
        const uint64_t code = reader.uleb();
        if (code == 0) {
            if (path.size() > 1) path.pop_back();
            continue;
        }
        const Abbreviation* abbreviation = unit.abbreviations->find(code);
        if (abbreviation == nullptr) {
            reader.fail();
            break;
        }
        Context context = path.back();
        const uint32_t tag = abbreviation->tag;
        if (is_declaration(tag)) {
            declarations_.push_back({offset, context.declaration, tag});
            context.declaration = declarations_.size() - 1;
        }
        // Calls inlined into discarded code are left out: gold gives them small addresses, which
        // can be those of real code.
        const bool is_call = tag == DW_TAG_inlined_subroutine && context.scope != none;
        if (is_call || tag == DW_TAG_subprogram) {
            Entry entry;
            unit.abbreviations->read_values(
                reader, *abbreviation, [&](uint32_t name, Value value) { entry.set(name, value); });
            const uint32_t scope = add_scope(offset, entry, is_call ? context.scope : none);
            if (scope != none || !is_call) context.scope = scope;
        } else {
            unit.abbreviations->skip_values(reader, *abbreviation);
        }
        if (abbreviation->has_children) path.push_back(context);
    }
    if (reader.failed()) unit.file->has_bad_data = true;
    map_ = RangeMap(std::move(mapped));
}

const UnitIndex::Declaration* UnitIndex::parent_of(uint64_t entry) const {
    const auto found = std::ranges::lower_bound(declarations_, entry, {}, &Declaration::entry);
    if (found == declarations_.end() || found->entry != entry || found->parent == none)
        return nullptr;
    return &declarations_[found->parent];
}

}  // namespace sonde::symbols
