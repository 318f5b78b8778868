// The units of a file's .debug_info and the entries in them, for DWARF 2 to 5.
//
// Sonde reads DWARF itself because it needs little of it, and needs it quickly: libdw decompresses
// every section before its first answer, and the common releases read neither zstd nor packages.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "symbols/debug_section.h"
#include "symbols/dwarf_forms.h"
#include "symbols/range_map.h"

namespace sonde::symbols {

struct DwarfFile;

// The attributes that matter here, of any kind of entry.
struct Entry {
    Value name, linkage_name;
    Value low_pc, high_pc, ranges;
    Value origin, specification;
    Value decl_file, decl_line, decl_column;
    Value call_file, call_line, call_column;

    void set(uint32_t attribute, Value value);
};

// Where a unit's parts start in their sections. Not 0 only in a package of split units.
struct Contribution {
    uint64_t info = 0;
    uint64_t abbreviations = 0;
    uint64_t string_offsets = 0;
    uint64_t range_lists = 0;
    uint64_t location_lists = 0;
};

struct Unit {
    DwarfFile* file = nullptr;
    uint64_t offset = 0;
    Encoding encoding;
    Region entries;
    const AbbreviationTable* abbreviations = nullptr;
    Contribution contribution;
    Unit* skeleton = nullptr;  // For a split unit, its stub in the module, which has the addresses.

    // From the header and the first entry.
    Entry root;
    Value directory, line_table, split_name, producer;
    std::optional<uint64_t> split_id;
    uint64_t addresses_base = 0;
    uint64_t string_offsets_base = 0;
    uint64_t range_lists_base = 0;
    uint64_t location_lists_base = 0;
    uint64_t split_ranges_base = 0;  // DWARF 4: what a skeleton adds to its split unit's offsets.

    // Empty for an absent or unreadable value.
    std::string_view string(Value value) const;
    uint64_t indexed_address(uint64_t index) const;
    // Empty if the value is not an address but, for instance, a length.
    std::optional<uint64_t> address(Value value) const;
    // What the offsets in its lists count from.
    uint64_t base_address() const;
    // An entry's code, including any that the linker discarded. Replaces what `ranges` held.
    void read_ranges(const Entry& entry, std::vector<AddressRange>& ranges) const;
};

// Names an entry in any unit of any file.
struct EntryRef {
    Unit* unit = nullptr;
    uint64_t offset = 0;

    explicit operator bool() const { return unit != nullptr; }
    bool operator==(const EntryRef&) const = default;

    template <class Hash>
    friend Hash AbslHashValue(Hash hash, const EntryRef& ref) {
        return Hash::combine(std::move(hash), ref.unit, ref.offset);
    }
};

// Has no attributes if it cannot be read.
Entry read_entry(EntryRef ref);
// The entry that a value in `unit` refers to, or none.
EntryRef follow(Unit& unit, Value reference);

struct DwarfFile {
    // The sections of a .dwo or .dwp file, which `is_split`, have other names.
    DwarfFile(std::shared_ptr<const ElfImage> elf, bool is_split);

    // The unit whose header is at `offset`. Null if it is damaged.
    Unit* unit_at(uint64_t offset, const Contribution& contribution = {});
    Unit* unit_containing(uint64_t offset);
    // The offsets of the units, at least as far as `limit`.
    const std::vector<uint64_t>& list_units(uint64_t limit = UINT64_MAX);

    // A unit or table with its leading length. Empty if it is cut short.
    Region read_sized(DebugSection& section, uint64_t offset);

    bool is_damaged() const;

    std::shared_ptr<const ElfImage> image;
    DebugSection info, abbrev, str, str_offsets, line, line_str, addr, ranges, rnglists, aranges;
    DebugSection loc, loclists;
    DwarfFile* supplement = nullptr;  // What dwz moved out of this file.
    bool has_bad_data = false;        // Set by whatever finds some.

private:
    std::unique_ptr<Unit> read_unit(uint64_t offset, const Contribution& contribution);
    const AbbreviationTable& abbreviations_at(uint64_t offset, Encoding encoding);

    bool is_split_;
    std::map<uint64_t, std::unique_ptr<Unit>> units_;
    std::map<std::tuple<uint64_t, uint16_t, uint8_t>, AbbreviationTable> tables_;
    std::vector<uint64_t> unit_offsets_;
    uint64_t listed_end_ = 0;
};

}  // namespace sonde::symbols
