#include "symbols/dwarf_file.h"

#include <algorithm>

namespace sonde::symbols {
namespace {

// Leaves the reader at the first entry, and returns the offset of the abbreviations.
uint64_t read_unit_header(ByteReader& reader, Unit& unit) {
    Encoding& encoding = unit.encoding;
    read_length(reader, encoding);
    encoding.version = reader.read<uint16_t>();
    uint8_t type = DW_UT_compile;
    uint8_t address_size = 0;
    if (encoding.version >= 5) {
        type = reader.read<uint8_t>();
        address_size = reader.read<uint8_t>();
    }
    const uint64_t abbreviations = read_number(reader, encoding.offset_size);
    if (encoding.version < 5) address_size = reader.read<uint8_t>();
    if (type == DW_UT_skeleton || type == DW_UT_split_compile) {
        unit.split_id = reader.read<uint64_t>();
    } else if (type == DW_UT_type || type == DW_UT_split_type) {
        reader.take(sizeof(uint64_t) + encoding.offset_size);
    }
    if (encoding.version < 2 || encoding.version > 5 || address_size != 8) reader.fail();
    return abbreviations;
}

void set_unit_attribute(Unit& unit, uint32_t attribute, Value value) {
    switch (attribute) {
        case DW_AT_comp_dir:
            unit.directory = value;
            break;
        case DW_AT_producer:
            unit.producer = value;
            break;
        case DW_AT_stmt_list:
            unit.line_table = value;
            break;
        case DW_AT_dwo_name:
        case DW_AT_GNU_dwo_name:
            unit.split_name = value;
            break;
        case DW_AT_GNU_dwo_id:
            unit.split_id = value.number;
            break;
        case DW_AT_addr_base:
        case DW_AT_GNU_addr_base:
            unit.addresses_base = value.number;
            break;
        case DW_AT_str_offsets_base:
            unit.string_offsets_base = value.number;
            break;
        case DW_AT_rnglists_base:
            unit.range_lists_base = value.number;
            break;
        case DW_AT_loclists_base:
            unit.location_lists_base = value.number;
            break;
        case DW_AT_GNU_ranges_base:
            unit.split_ranges_base = value.number;
            break;
        default:
            unit.root.set(attribute, value);
    }
}

// A split unit's tables start right after their headers, and no attribute says so.
void set_split_bases(Unit& unit) {
    const bool has_headers = unit.encoding.version >= 5;
    const uint64_t length_size = unit.encoding.offset_size == 8 ? 12 : 4;
    unit.string_offsets_base =
        unit.contribution.string_offsets + (has_headers ? length_size + 4 : 0);
    unit.range_lists_base = unit.contribution.range_lists + length_size + 8;
    unit.location_lists_base = unit.contribution.location_lists + length_size + 8;
}

std::string section_name(std::string_view stem, bool is_split) {
    return ".debug_" + std::string(stem) + (is_split ? ".dwo" : "");
}

}  // namespace

void Entry::set(uint32_t attribute, Value value) {
    switch (attribute) {
        case DW_AT_name:
            name = value;
            break;
        case DW_AT_linkage_name:
        case DW_AT_MIPS_linkage_name:
            linkage_name = value;
            break;
        case DW_AT_low_pc:
            low_pc = value;
            break;
        case DW_AT_high_pc:
            high_pc = value;
            break;
        case DW_AT_ranges:
            ranges = value;
            break;
        case DW_AT_abstract_origin:
            origin = value;
            break;
        case DW_AT_specification:
            specification = value;
            break;
        case DW_AT_decl_file:
            decl_file = value;
            break;
        case DW_AT_decl_line:
            decl_line = value;
            break;
        case DW_AT_decl_column:
            decl_column = value;
            break;
        case DW_AT_call_file:
            call_file = value;
            break;
        case DW_AT_call_line:
            call_line = value;
            break;
        case DW_AT_call_column:
            call_column = value;
            break;
        default:
            break;
    }
}

std::string_view Unit::string(Value value) const {
    switch (value.form) {
        case DW_FORM_string:
            return string_at(entries, value.number - entries.address);
        case DW_FORM_strp:
            return file->str.string_at(value.number);
        case DW_FORM_line_strp:
            return file->line_str.string_at(value.number);
        case DW_FORM_strp_sup:
        case DW_FORM_GNU_strp_alt:
            return file->supplement != nullptr ? file->supplement->str.string_at(value.number) : "";
        case DW_FORM_strx:
        case DW_FORM_strx1:
        case DW_FORM_strx2:
        case DW_FORM_strx3:
        case DW_FORM_strx4:
        case DW_FORM_GNU_str_index: {
            const size_t size = encoding.offset_size;
            ByteReader slot(
                file->str_offsets.read(string_offsets_base + value.number * size, size));
            const uint64_t position = read_number(slot, size);
            return slot.failed() ? "" : file->str.string_at(position);
        }
        default:
            return {};
    }
}

Entry read_entry(EntryRef ref) {
    Entry entry;
    if (!ref) return entry;
    const Unit& unit = *ref.unit;
    ByteReader reader(slice(unit.entries, ref.offset - unit.entries.address));
    const Abbreviation* abbreviation = unit.abbreviations->find(reader.uleb());
    if (abbreviation != nullptr) {
        unit.abbreviations->read_values(
            reader, *abbreviation, [&](uint32_t name, Value value) { entry.set(name, value); });
        if (!reader.failed()) return entry;
    }
    unit.file->has_bad_data = true;
    return {};
}

EntryRef follow(Unit& unit, Value reference) {
    switch (reference.form) {
        case DW_FORM_ref1:
        case DW_FORM_ref2:
        case DW_FORM_ref4:
        case DW_FORM_ref8:
        case DW_FORM_ref_udata:
            return {&unit, unit.offset + reference.number};
        case DW_FORM_ref_addr: {
            const uint64_t offset = unit.contribution.info + reference.number;
            return {unit.entries.contains(offset) ? &unit : unit.file->unit_containing(offset),
                    offset};
        }
        case DW_FORM_ref_sup4:
        case DW_FORM_ref_sup8:
        case DW_FORM_GNU_ref_alt:
            if (unit.file->supplement == nullptr) return {};
            return {unit.file->supplement->unit_containing(reference.number), reference.number};
        default:
            return {};
    }
}

DwarfFile::DwarfFile(std::shared_ptr<const ElfImage> elf, bool is_split)
    : image(std::move(elf)),
      info(*image, section_name("info", is_split)),
      abbrev(*image, section_name("abbrev", is_split)),
      str(*image, section_name("str", is_split)),
      str_offsets(*image, section_name("str_offsets", is_split)),
      line(*image, section_name("line", is_split)),
      line_str(*image, ".debug_line_str"),
      addr(*image, ".debug_addr"),
      ranges(*image, ".debug_ranges"),
      rnglists(*image, section_name("rnglists", is_split)),
      aranges(*image, ".debug_aranges"),
      loc(*image, section_name("loc", is_split)),
      loclists(*image, section_name("loclists", is_split)),
      is_split_(is_split) {}

bool DwarfFile::is_damaged() const {
    return has_bad_data || std::ranges::any_of(
                               std::initializer_list<const DebugSection*>{
                                   &info, &abbrev, &str, &str_offsets, &line, &line_str, &addr,
                                   &ranges, &rnglists, &aranges},
                               &DebugSection::is_damaged);
}

Region DwarfFile::read_sized(DebugSection& section, uint64_t offset) {
    constexpr uint64_t longest_length = 12;
    ByteReader reader(section.read(offset, longest_length));
    Encoding encoding;
    const uint64_t length = read_length(reader, encoding);
    if (reader.failed() || length > section.size() - reader.address()) {
        has_bad_data = true;
        return {};
    }
    return section.read(offset, reader.address() - offset + length);
}

const AbbreviationTable& DwarfFile::abbreviations_at(uint64_t offset, Encoding encoding) {
    // A table does not give its length, and reading to the section's end would decompress it all.
    constexpr uint64_t usual_limit = 16 * 1024;
    const auto [found, is_new] =
        tables_.try_emplace({offset, encoding.version, encoding.offset_size},
                            abbrev.read(offset, usual_limit), encoding);
    if (is_new && !found->second.is_complete()) {
        found->second = AbbreviationTable(abbrev.read(offset), encoding);
    }
    return found->second;
}

std::unique_ptr<Unit> DwarfFile::read_unit(uint64_t offset, const Contribution& contribution) {
    auto unit =
        std::make_unique<Unit>(Unit{.file = this, .offset = offset, .contribution = contribution});
    ByteReader reader(read_sized(info, offset));
    const uint64_t table = contribution.abbreviations + read_unit_header(reader, *unit);
    if (reader.failed()) return nullptr;
    unit->entries = reader.rest();
    unit->abbreviations = &abbreviations_at(table, unit->encoding);
    if (is_split_) set_split_bases(*unit);
    const Abbreviation* root = unit->abbreviations->find(reader.uleb());
    if (root == nullptr) return nullptr;
    unit->abbreviations->read_values(
        reader, *root, [&](uint32_t name, Value value) { set_unit_attribute(*unit, name, value); });
    return reader.failed() ? nullptr : std::move(unit);
}

Unit* DwarfFile::unit_at(uint64_t offset, const Contribution& contribution) {
    const auto [found, is_new] = units_.try_emplace(offset);
    if (is_new) found->second = read_unit(offset, contribution);
    if (!found->second) has_bad_data = true;
    return found->second.get();
}

const std::vector<uint64_t>& DwarfFile::list_units(uint64_t limit) {
    while (listed_end_ <= limit && listed_end_ < info.size()) {
        const uint64_t size = read_sized(info, listed_end_).size;
        if (size > sizeof(uint32_t)) unit_offsets_.push_back(listed_end_);  // Else it is padding.
        listed_end_ = size != 0 ? listed_end_ + size : UINT64_MAX;
    }
    return unit_offsets_;
}

Unit* DwarfFile::unit_containing(uint64_t offset) {
    const auto& offsets = list_units(offset);
    const auto after = std::ranges::upper_bound(offsets, offset);
    return after == offsets.begin() ? nullptr : unit_at(after[-1]);
}

}  // namespace sonde::symbols
