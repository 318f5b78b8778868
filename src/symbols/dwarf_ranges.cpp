// The addresses of an entry's code: a pair of attributes, or a list in one of two formats.
#include "symbols/dwarf_file.h"

namespace sonde::symbols {
namespace {

const Unit& in_module(const Unit& unit) { return unit.skeleton != nullptr ? *unit.skeleton : unit; }

// Gathers a list's ranges, some of which are relative to a base that the list can change.
class RangeList {
public:
    RangeList(const Unit& unit, std::vector<AddressRange>& ranges)
        : base_(unit.base_address()), ranges_(ranges) {}

    // Linkers give discarded code the address 0, 1, -1 or -2. Offsets from such a base could land
    // in real code.
    void set_base(uint64_t base) {
        base_ = base;
        is_discarded_ = base + 2 <= 3;
    }
    void add_relative(uint64_t start, uint64_t end) {
        if (!is_discarded_) add(base_ + start, base_ + end);
    }
    void add(uint64_t start, uint64_t end) {
        if (start < end) ranges_.push_back({start, end});
    }

private:
    uint64_t base_;
    bool is_discarded_ = false;
    std::vector<AddressRange>& ranges_;
};

void read_version_4(ByteReader& reader, RangeList& list) {
    for (;;) {
        const auto start = reader.read<uint64_t>();
        const auto end = reader.read<uint64_t>();
        if (start == 0 && end == 0) return;
        if (start == UINT64_MAX) {
            list.set_base(end);
        } else {
            list.add_relative(start, end);
        }
    }
}

void read_version_5(const Unit& unit, ByteReader& reader, RangeList& list) {
    const auto direct = [&] { return reader.read<uint64_t>(); };
    const auto indexed = [&] { return unit.indexed_address(reader.uleb()); };
    while (const auto kind = reader.read<uint8_t>()) {
        if (kind == DW_RLE_offset_pair) {
            const uint64_t start = reader.uleb();
            list.add_relative(start, reader.uleb());
        } else if (kind == DW_RLE_base_address || kind == DW_RLE_base_addressx) {
            list.set_base(kind == DW_RLE_base_address ? direct() : indexed());
        } else if (kind == DW_RLE_start_length || kind == DW_RLE_startx_length) {
            const uint64_t start = kind == DW_RLE_start_length ? direct() : indexed();
            list.add(start, start + reader.uleb());
        } else if (kind == DW_RLE_start_end || kind == DW_RLE_startx_endx) {
            const uint64_t start = kind == DW_RLE_start_end ? direct() : indexed();
            list.add(start, kind == DW_RLE_start_end ? direct() : indexed());
        } else {
            reader.fail();
        }
    }
}

Region find_list(const Unit& unit, Value value) {
    if (unit.encoding.version < 5) {
        const uint64_t base = unit.skeleton != nullptr ? unit.skeleton->split_ranges_base : 0;
        return in_module(unit).file->ranges.read(base + value.number);
    }
    DebugSection& lists = unit.file->rnglists;
    if (value.form != DW_FORM_rnglistx)
        return lists.read(unit.contribution.range_lists + value.number);
    const size_t size = unit.encoding.offset_size;
    ByteReader slot(lists.read(unit.range_lists_base + value.number * size, size));
    const uint64_t offset = read_number(slot, size);
    return slot.failed() ? Region{} : lists.read(unit.range_lists_base + offset);
}

}  // namespace

uint64_t Unit::indexed_address(uint64_t index) const {
    const Unit& owner = in_module(*this);
    constexpr size_t size = sizeof(uint64_t);
    return read_at<uint64_t>(owner.file->addr.read(owner.addresses_base + index * size, size), 0)
        .value_or(0);
}

std::optional<uint64_t> Unit::address(Value value) const {
    switch (value.form) {
        case DW_FORM_addr:
            return value.number;
        case DW_FORM_addrx:
        case DW_FORM_addrx1:
        case DW_FORM_addrx2:
        case DW_FORM_addrx3:
        case DW_FORM_addrx4:
        case DW_FORM_GNU_addr_index:
            return indexed_address(value.number);
        default:
            return std::nullopt;
    }
}

uint64_t Unit::base_address() const { return address(in_module(*this).root.low_pc).value_or(0); }

void Unit::read_ranges(const Entry& entry, std::vector<AddressRange>& ranges) const {
    ranges.clear();
    if (entry.ranges) {
        RangeList list(*this, ranges);
        ByteReader reader(find_list(*this, entry.ranges));
        if (encoding.version < 5) {
            read_version_4(reader, list);
        } else {
            read_version_5(*this, reader, list);
        }
        if (reader.failed()) file->has_bad_data = true;
    } else if (const auto start = address(entry.low_pc); start && entry.high_pc) {
        const uint64_t end = address(entry.high_pc).value_or(*start + entry.high_pc.number);
        if (*start < end) ranges.push_back({*start, end});
    }
}

}  // namespace sonde::symbols
