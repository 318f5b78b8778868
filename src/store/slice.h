// A slice is some rows of one table, stored by column. Like values then lie side by side, which
// compresses well, and each column decodes in one tight loop.
#pragma once

#include <algorithm>
#include <concepts>
#include <functional>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "store/chunk.h"
#include "store/schema.h"
#include "store/values.h"

namespace sonde::store {

// Few enough that the rows stay in the cache from one column to the next.
inline constexpr size_t max_slice_rows = 16384;

template <class Row, class Coding>
void encode_column(std::span<const Row> rows, uint64_t position, auto member, Coding /*coding*/,
                   ValueWriter out) {
    [[maybe_unused]] uint64_t previous = 0;
    for (const Row& row : rows) {
        const auto& value = std::invoke(member, row);
        if constexpr (std::same_as<Coding, Delta>) {
            out.put(static_cast<int64_t>(static_cast<uint64_t>(value) - previous));
            previous = static_cast<uint64_t>(value);
        } else if constexpr (std::same_as<Coding, Back>) {
            out.put(position++ - static_cast<uint64_t>(value));
        } else {
            out.put(value);
        }
    }
}

template <class Row, class Coding>
void decode_column(std::span<Row> rows, uint64_t position, auto member, Coding /*coding*/,
                   ValueReader in) {
    [[maybe_unused]] uint64_t previous = 0;
    for (Row& row : rows) {
        auto& value = std::invoke(member, row);
        using Value = std::remove_reference_t<decltype(value)>;
        if constexpr (std::same_as<Coding, Delta>) {
            previous += in.signed_varint();
            value = ValueReader::narrow<Value>(previous);
        } else if constexpr (std::same_as<Coding, Back>) {
            value = ValueReader::narrow<Value>(position++ - in.varint());
        } else {
            in.get(value);
        }
    }
    in.expect_end();
}

// Appends the message of a slice whose first row has `position` rows before it.
template <class Row>
void encode_slice(std::span<const Row> rows, uint64_t position, std::string& message) {
    protozero::pbf_writer fields(message);
    fields.add_uint64(row_count_field, rows.size());
    fields.add_uint64(position_field, position);
    const Row defaults{};
    std::string bytes;
    bool is_first = true;
    Columns<Row>::each([&](uint32_t number, auto member, auto coding) {
        const auto is_default = [&](const Row& row) {
            return std::invoke(member, row) == std::invoke(member, defaults);
        };
        // The first column is always there, so that a reader can bound the rows by the bytes.
        if (!std::exchange(is_first, false) && std::ranges::all_of(rows, is_default)) return;
        bytes.clear();
        encode_column(rows, position, member, coding, ValueWriter(bytes));
        fields.add_bytes(number, bytes);
    });
}

// Appends a slice's rows, and adds them to `rows_before`, the count of the table's rows in the file
// so far. Throws Damage or protozero::exception.
template <class Row>
void decode_slice(protozero::data_view message, std::vector<Row>& table, uint64_t& rows_before) {
    using protozero::pbf_wire_type;
    uint64_t count = 0;
    uint64_t position = 0;
    for (protozero::pbf_reader fields(message); fields.next();) {
        const bool is_number = fields.has_wire_type(pbf_wire_type::varint);
        if (is_number && fields.tag() == row_count_field) {
            count = fields.get_uint64();
        } else if (is_number && fields.tag() == position_field) {
            position = fields.get_uint64();
        } else {
            fields.skip();
        }
    }
    if (count > std::min(message.size(), max_slice_rows) || table.size() + count > UINT32_MAX) {
        throw Damage("a table has too many rows");
    }
    // No checksum shows that a whole chunk is missing, or is there twice.
    if (position != rows_before) throw Damage("rows are missing or repeated");
    rows_before += count;
    table.resize(table.size() + count);
    const std::span<Row> rows = std::span(table).last(count);
    Columns<Row>::each([&](uint32_t number, auto member, auto coding) {
        protozero::pbf_reader fields(message);
        if (!fields.next(number)) return;
        if (!fields.has_wire_type(pbf_wire_type::length_delimited)) {
            throw Damage("a column has the wrong wire type");
        }
        decode_column(rows, position, member, coding, ValueReader(fields.get_view()));
    });
}

}  // namespace sonde::store
