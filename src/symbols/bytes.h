// Bounded reads of untrusted bytes.
#pragma once

#include <cstring>
#include <optional>
#include <string_view>

#include "unwind/byte_reader.h"

namespace sonde::symbols {

using unwind::ByteReader;
using unwind::Region;

inline Region as_region(std::string_view text) {
    return {reinterpret_cast<const uint8_t*>(text.data()), text.size(), 0};
}

inline std::string_view as_text(Region bytes) {
    return {reinterpret_cast<const char*>(bytes.data), bytes.size};
}

// As much of the wanted part as there is.
inline Region slice(Region bytes, uint64_t offset, uint64_t size = UINT64_MAX) {
    if (offset >= bytes.size) return {};
    const uint64_t left = bytes.size - offset;
    return {bytes.data + offset, size < left ? size : left, bytes.address + offset};
}

template <class Record>
std::optional<Record> read_at(Region bytes, uint64_t offset) {
    if (offset > bytes.size || bytes.size - offset < sizeof(Record)) return std::nullopt;
    Record record;
    std::memcpy(&record, bytes.data + offset, sizeof record);
    return record;
}

// Empty unless the string ends within the bytes.
inline std::string_view string_at(Region bytes, uint64_t offset) {
    const std::string_view rest = as_text(slice(bytes, offset));
    const size_t end = rest.find('\0');
    return end == std::string_view::npos ? std::string_view() : rest.substr(0, end);
}

inline std::string_view read_string(ByteReader& reader) {
    const std::string_view text = string_at(reader.rest(), 0);
    if (reader.take(text.size()); reader.read<char>() != 0) reader.fail();
    return text;
}

// A little-endian number of up to eight bytes.
inline uint64_t read_number(ByteReader& reader, size_t size) {
    if (size == sizeof(uint32_t)) return reader.read<uint32_t>();
    const Region bytes = reader.take(size);
    uint64_t number = 0;
    for (size_t at = bytes.size; at-- > 0;) number = number << 8 | bytes.data[at];
    return number;
}

}  // namespace sonde::symbols
