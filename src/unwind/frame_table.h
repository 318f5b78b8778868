// Finds a function's record in .eh_frame. It distrusts the table, and reads only within it.
#pragma once

#include <cstdint>
#include <optional>

#include "unwind/byte_reader.h"

namespace sonde::unwind {

// A row of the sorted index, as .eh_frame_hdr has it. Both are relative to `index_base`.
struct IndexEntry {
    int32_t function;
    int32_t record;
};

struct FrameTable {
    Region records;                  // .eh_frame. It may run on to the end of its segment.
    const uint8_t* index = nullptr;  // IndexEntry rows, perhaps unaligned.
    size_t index_size = 0;
    uint64_t index_base = 0;
    uint64_t entry_point = 0;  // The module's, whose code often has no record. 0 if it has none.
};

// A frame description entry, with what it takes from its common information entry.
struct FunctionRecord {
    uint64_t start = 0;
    uint64_t end = 0;
    Region common_instructions;
    Region instructions;
    uint64_t code_alignment = 1;
    int64_t data_alignment = 1;
    uint8_t pointer_encoding = 0;
    bool is_signal_frame = false;
};

// Reads .eh_frame_hdr: fills in the index, and returns the address of .eh_frame. A header without
// a usable index leaves `table.index_size` at 0.
std::optional<uint64_t> read_frame_header(Region header, FrameTable& table);

// The function's record at `address` in `records`. Empty for a common or damaged entry.
std::optional<FunctionRecord> read_record(Region records, uint64_t address);

// The address of the entry after the one at `address`, for indexing a table that has no header.
std::optional<uint64_t> next_record(Region records, uint64_t address);

// The record whose range holds `pc`.
std::optional<FunctionRecord> find_record(const FrameTable& table, uint64_t pc);

}  // namespace sonde::unwind
