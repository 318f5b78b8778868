// How DWARF encodes values, and the abbreviations that say which values an entry has.
#pragma once

#include <dwarf.h>

#include <vector>

#include "symbols/bytes.h"

namespace sonde::symbols {

// What the sizes of values depend on. Addresses are always eight bytes.
struct Encoding {
    uint16_t version = 0;
    uint8_t offset_size = 4;
};

// An attribute's value, not yet looked up in the section that its form points to. For a string
// that is stored in place, `number` is its position.
struct Value {
    uint32_t form = 0;  // 0 if the attribute is absent.
    uint64_t number = 0;

    explicit operator bool() const { return form != 0; }
};

// An unknown form fails the reader.
Value read_value(ByteReader& reader, uint32_t form, Encoding encoding);

// Reads the length that starts a unit or table, and from it the size of offsets.
uint64_t read_length(ByteReader& reader, Encoding& encoding);

struct AttributeSpec {
    uint32_t name;
    uint32_t form;
    int64_t constant;  // For DW_FORM_implicit_const.
};

struct Abbreviation {
    uint64_t code = 0;
    uint32_t tag = 0;
    bool has_children = false;
    int32_t fixed_size = 0;  // Of all its values, or -1 if that varies.
    uint32_t first_spec = 0;
    uint32_t spec_count = 0;
};

class AbbreviationTable {
public:
    AbbreviationTable(Region bytes, Encoding encoding);

    bool is_complete() const { return is_complete_; }
    const Abbreviation* find(uint64_t code) const;

    // Reads an entry's values, and calls `visit(name, value)` for each.
    template <class Visitor>
    void read_values(ByteReader& reader, const Abbreviation& abbreviation, Visitor visit) const {
        for (uint32_t at = 0; at < abbreviation.spec_count; ++at) {
            const AttributeSpec& spec = specs_[abbreviation.first_spec + at];
            visit(spec.name, spec.form == DW_FORM_implicit_const
                                 ? Value{spec.form, static_cast<uint64_t>(spec.constant)}
                                 : read_value(reader, spec.form, encoding_));
        }
    }

    void skip_values(ByteReader& reader, const Abbreviation& abbreviation) const;

private:
    Encoding encoding_;
    std::vector<Abbreviation> rows_;  // By code.
    std::vector<AttributeSpec> specs_;
    bool is_complete_ = false;
};

}  // namespace sonde::symbols
