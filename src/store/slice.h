// A slice is some rows of one table, stored by column. Like values then lie side by side, which
// compresses well, and each column decodes in one tight loop.
#pragma once

#include <algorithm>
#include <concepts>
#include <functional>
#include <optional>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <protozero/varint.hpp>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "store/chunk.h"
#include "store/schema.h"

namespace sonde::store {

// Few enough that the rows stay in the cache from one column to the next.
inline constexpr size_t max_slice_rows = 16384;

template <class T>
concept Number = std::integral<T> || std::is_enum_v<T>;

// Appends values to a column.
class ValueWriter {
public:
    explicit ValueWriter(std::string& bytes) : bytes_(bytes) {}

    template <Number T>
    void put(T value) {
        auto bits = static_cast<uint64_t>(value);
        if constexpr (std::is_signed_v<T>) bits = protozero::encode_zigzag64(value);
        for (; bits >= 0x80; bits >>= 7) bytes_.push_back(static_cast<char>(bits | 0x80));
        bytes_.push_back(static_cast<char>(bits));
    }
    void put(const std::string& text) {
        put(text.size());
        bytes_ += text;
    }
    template <class T>
    void put(const std::optional<T>& value) {
        put(value.has_value());
        if (value) put(*value);
    }
    template <class T>
    void put(const std::vector<T>& values) {
        put(values.size());
        for (const T& value : values) put(value);
    }
    void put(const profile::ExitStatus& status) {
        put(status.code);
        put(status.signal);
    }
    void put(const profile::Error::Related& related) {
        put(related.text);
        put(related.stack);
    }
    void put(const profile::SuppressionUse& use) {
        put(use.name);
        put(use.file);
        put(use.line);
        put(use.count);
        put(use.bytes);
        put(use.blocks);
    }
    void put(const profile::CodeBlock::Position& position) {
        put(position.line.function);
        put(position.line.file);
        put(position.line.line);
        put(position.caller);
    }
    void put(const profile::CodeBlock::Span& span) {
        put(span.size);
        put(span.position);
    }
    void put(const profile::CodeBlock::Label& label) {
        put(label.instruction);
        put(label.symbol);
        put(label.distance);
    }
    void put(const profile::SourceText::Excerpt& excerpt) {
        put(excerpt.first_line);
        put(excerpt.text);
    }

private:
    std::string& bytes_;
};

// Takes values from a column. Throws Damage or protozero::exception.
class ValueReader {
public:
    explicit ValueReader(protozero::data_view bytes)
        : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

    template <Number T>
    static T narrow(uint64_t bits) {
        const auto value = static_cast<T>(bits);
        if (static_cast<uint64_t>(value) != bits) throw_damage("a number is out of range");
        return value;
    }

    uint64_t varint() {
        if (end_ - next_ >= 2) {
            // Without a branch on the length, since one and two bytes mix unpredictably.
            const uint64_t first = static_cast<uint8_t>(next_[0]);
            const uint64_t goes_on = first >> 7;
            const uint64_t second = static_cast<uint8_t>(next_[1]) & -goes_on;
            if (second < 0x80) {
                next_ += 1 + goes_on;
                return (first & 0x7f) | (second << 7);
            }
        }
        const char* next = next_;  // A copy, so that `next_` can stay in a register.
        const uint64_t value = protozero::decode_varint(&next, end_);
        next_ = next;
        return value;
    }
    uint64_t signed_varint() { return protozero::decode_zigzag64(varint()); }

    template <Number T>
    void get(T& value) {
        value = narrow<T>(std::is_signed_v<T> ? signed_varint() : varint());
    }
    void get(std::string& text) {
        const size_t size = length();
        text.assign(next_, size);
        next_ += size;
    }
    template <class T>
    void get(std::optional<T>& value) {
        if (narrow<bool>(varint())) get(value.emplace());
    }
    template <class T>
    void get(std::vector<T>& values) {
        values.resize(length());
        for (T& value : values) get(value);
    }
    void get(profile::ExitStatus& status) {
        get(status.code);
        get(status.signal);
    }
    void get(profile::Error::Related& related) {
        get(related.text);
        get(related.stack);
    }
    void get(profile::SuppressionUse& use) {
        get(use.name);
        get(use.file);
        get(use.line);
        get(use.count);
        get(use.bytes);
        get(use.blocks);
    }
    void get(profile::CodeBlock::Position& position) {
        get(position.line.function);
        get(position.line.file);
        get(position.line.line);
        get(position.caller);
    }
    void get(profile::CodeBlock::Span& span) {
        get(span.size);
        get(span.position);
    }
    void get(profile::CodeBlock::Label& label) {
        get(label.instruction);
        get(label.symbol);
        get(label.distance);
    }
    void get(profile::SourceText::Excerpt& excerpt) {
        get(excerpt.first_line);
        get(excerpt.text);
    }

    void expect_end() const {
        if (next_ != end_) throw_damage("a column has more values than rows");
    }

private:
    [[noreturn, gnu::noinline]] static void throw_damage(const char* text) { throw Damage(text); }

    size_t length() {
        const uint64_t size = varint();
        if (size > static_cast<size_t>(end_ - next_)) throw_damage("a value overruns its column");
        return size;
    }

    const char* next_;
    const char* end_;
};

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

// Appends a slice's rows. Throws Damage or protozero::exception.
template <class Row>
void decode_slice(protozero::data_view message, std::vector<Row>& table) {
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
