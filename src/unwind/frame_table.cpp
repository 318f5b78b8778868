#include "unwind/frame_table.h"

namespace sonde::unwind {
namespace {

// The body of the entry at `address`, which starts with its id. Failed at the table's end.
ByteReader open_entry(Region records, uint64_t address) {
    ByteReader reader(records);
    reader.take(address - records.address);
    uint64_t length = reader.read<uint32_t>();
    if (length == UINT32_MAX) length = reader.read<uint64_t>();
    ByteReader body(reader.take(length));
    if (body.at_end()) body.fail();
    return body;
}

void read_augmentation(ByteReader letters, ByteReader data, FunctionRecord& record) {
    for (;;) {
        switch (letters.read<char>()) {
            case 'R':
                record.pointer_encoding = data.read<uint8_t>();
                break;
            case 'P':
                data.pointer(data.read<uint8_t>());
                break;
            case 'L':
                data.read<uint8_t>();
                break;
            case 'S':
                record.is_signal_frame = true;
                break;
            default:
                return;
        }
    }
}

bool read_common_entry(ByteReader body, FunctionRecord& record, bool& has_augmentation) {
    if (body.read<uint32_t>() != 0) return false;
    const auto version = body.read<uint8_t>();
    if (version != 1 && version != 3) return false;
    ByteReader letters = body;
    while (body.read<char>() != 0) continue;
    record.code_alignment = body.uleb();
    record.data_alignment = body.sleb();
    constexpr uint64_t return_address_column = 16;
    if (body.uleb() != return_address_column) return false;
    const char first_letter = letters.read<char>();
    has_augmentation = first_letter == 'z';
    if (has_augmentation) {
        read_augmentation(letters, ByteReader(body.take(body.uleb())), record);
    } else if (first_letter != 0) {
        return false;
    }
    record.common_instructions = body.rest();
    return !body.failed();
}

IndexEntry index_entry(const FrameTable& table, size_t row) {
    IndexEntry entry{};
    __builtin_memcpy(&entry, table.index + row * sizeof entry, sizeof entry);
    return entry;
}

}  // namespace

std::optional<uint64_t> read_frame_header(Region header, FrameTable& table) {
    ByteReader reader(header);
    const auto version = reader.read<uint8_t>();
    const auto pointer_encoding = reader.read<uint8_t>();
    const auto count_encoding = reader.read<uint8_t>();
    const auto index_encoding = reader.read<uint8_t>();
    const uint64_t records = reader.pointer(pointer_encoding);
    if (version != 1 || reader.failed()) return std::nullopt;

    constexpr uint8_t four_bytes_from_header = 0x3b;  // All that linkers write.
    const uint64_t count = reader.pointer(count_encoding);
    if (index_encoding == four_bytes_from_header &&
        count <= reader.rest().size / sizeof(IndexEntry)) {
        table.index = reader.rest().data;
        table.index_size = count;
        table.index_base = header.address;
    }
    return records;
}

std::optional<FunctionRecord> read_record(Region records, uint64_t address) {
    ByteReader body = open_entry(records, address);
    const uint64_t id_address = body.address();
    const auto distance_to_common = body.read<uint32_t>();
    FunctionRecord record;
    bool has_augmentation = false;
    if (distance_to_common == 0 ||
        !read_common_entry(open_entry(records, id_address - distance_to_common), record,
                           has_augmentation)) {
        return std::nullopt;
    }
    record.start = body.pointer(record.pointer_encoding);
    record.end = record.start + body.pointer(record.pointer_encoding & 0x0f);
    if (has_augmentation) body.take(body.uleb());
    record.instructions = body.rest();
    if (body.failed()) return std::nullopt;
    return record;
}

std::optional<uint64_t> next_record(Region records, uint64_t address) {
    const ByteReader body = open_entry(records, address);
    if (body.failed()) return std::nullopt;
    return body.address() + body.rest().size;
}

std::optional<FunctionRecord> find_record(const FrameTable& table, uint64_t pc) {
    const auto wanted = static_cast<int64_t>(pc - table.index_base);
    size_t after = 0;  // The first row that starts after `pc`.
    for (size_t end = table.index_size; after < end;) {
        const size_t middle = after + (end - after) / 2;
        if (index_entry(table, middle).function <= wanted) {
            after = middle + 1;
        } else {
            end = middle;
        }
    }
    if (after == 0) return std::nullopt;
    const auto record =
        read_record(table.records, table.index_base + index_entry(table, after - 1).record);
    if (!record || pc < record->start || pc >= record->end) return std::nullopt;
    return record;
}

}  // namespace sonde::unwind
