#include "symbols/dwarf_forms.h"

#include <algorithm>

namespace sonde::symbols {
namespace {

constexpr int varies = -1;

int size_of(uint32_t form, Encoding encoding) {
    switch (form) {
        case DW_FORM_flag_present:
        case DW_FORM_implicit_const:
            return 0;
        case DW_FORM_data1:
        case DW_FORM_ref1:
        case DW_FORM_flag:
        case DW_FORM_strx1:
        case DW_FORM_addrx1:
            return 1;
        case DW_FORM_data2:
        case DW_FORM_ref2:
        case DW_FORM_strx2:
        case DW_FORM_addrx2:
            return 2;
        case DW_FORM_strx3:
        case DW_FORM_addrx3:
            return 3;
        case DW_FORM_data4:
        case DW_FORM_ref4:
        case DW_FORM_ref_sup4:
        case DW_FORM_strx4:
        case DW_FORM_addrx4:
            return 4;
        case DW_FORM_addr:
        case DW_FORM_data8:
        case DW_FORM_ref8:
        case DW_FORM_ref_sig8:
        case DW_FORM_ref_sup8:
            return 8;
        case DW_FORM_data16:
            return 16;
        case DW_FORM_strp:
        case DW_FORM_line_strp:
        case DW_FORM_strp_sup:
        case DW_FORM_sec_offset:
        case DW_FORM_GNU_ref_alt:
        case DW_FORM_GNU_strp_alt:
            return encoding.offset_size;
        case DW_FORM_ref_addr:
            return encoding.version == 2 ? 8 : encoding.offset_size;
        default:
            return varies;
    }
}

}  // namespace

Value read_value(ByteReader& reader, uint32_t form, Encoding encoding) {
    if (form == DW_FORM_indirect) form = reader.uleb();
    if (const int size = size_of(form, encoding); size != varies) {
        return {form, read_number(reader, size)};
    }
    const uint64_t position = reader.address();
    switch (form) {
        case DW_FORM_udata:
        case DW_FORM_ref_udata:
        case DW_FORM_strx:
        case DW_FORM_addrx:
        case DW_FORM_loclistx:
        case DW_FORM_rnglistx:
        case DW_FORM_GNU_addr_index:
        case DW_FORM_GNU_str_index:
            return {form, reader.uleb()};
        case DW_FORM_sdata:
            return {form, static_cast<uint64_t>(reader.sleb())};
        case DW_FORM_string:
            read_string(reader);
            break;
        case DW_FORM_block:
        case DW_FORM_exprloc:
            reader.take(reader.uleb());
            break;
        case DW_FORM_block1:
            reader.take(reader.read<uint8_t>());
            break;
        case DW_FORM_block2:
            reader.take(reader.read<uint16_t>());
            break;
        case DW_FORM_block4:
            reader.take(reader.read<uint32_t>());
            break;
        default:
            reader.fail();
    }
    return {form, position};
}

uint64_t read_length(ByteReader& reader, Encoding& encoding) {
    const auto length = reader.read<uint32_t>();
    encoding.offset_size = length == UINT32_MAX ? 8 : 4;
    return length == UINT32_MAX ? reader.read<uint64_t>() : length;
}

AbbreviationTable::AbbreviationTable(Region bytes, Encoding encoding) : encoding_(encoding) {
    ByteReader reader(bytes);
    while (const uint64_t code = reader.uleb()) {
        Abbreviation row{code, static_cast<uint32_t>(reader.uleb()), reader.read<uint8_t>() != 0};
        row.first_spec = specs_.size();
        constexpr uint32_t most_attributes = 1024;  // Bounds the work that one byte can ask for.
        for (;; ++row.spec_count) {
            const auto name = static_cast<uint32_t>(reader.uleb());
            const auto form = static_cast<uint32_t>(reader.uleb());
            if (name == 0 && form == 0) break;
            if (row.spec_count == most_attributes) reader.fail();
            specs_.push_back({name, form, form == DW_FORM_implicit_const ? reader.sleb() : 0});
            const int size = size_of(form, encoding);
            row.fixed_size =
                size == varies || row.fixed_size == varies ? varies : row.fixed_size + size;
        }
        if (!reader.failed()) rows_.push_back(row);
    }
    is_complete_ = !reader.failed();
    if (!std::ranges::is_sorted(rows_, {}, &Abbreviation::code)) {
        std::ranges::sort(rows_, {}, &Abbreviation::code);
    }
}

const Abbreviation* AbbreviationTable::find(uint64_t code) const {
    if (code - 1 < rows_.size() && rows_[code - 1].code == code) return &rows_[code - 1];
    const auto found = std::ranges::lower_bound(rows_, code, {}, &Abbreviation::code);
    return found != rows_.end() && found->code == code ? &*found : nullptr;
}

void AbbreviationTable::skip_values(ByteReader& reader, const Abbreviation& abbreviation) const {
    if (abbreviation.fixed_size != varies) {
        reader.take(abbreviation.fixed_size);
    } else {
        read_values(reader, abbreviation, [](uint32_t, Value) {});
    }
}

}  // namespace sonde::symbols
