// An answer for the page: JSON, with long runs of numbers beside it as typed columns, which a
// browser uses without parsing. viewer/src/data/decode.ts reads it, and docs/viewer-server.md has
// the layout.
#pragma once

#include <concepts>
#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sonde::server {

// Writes one JSON value, in order. Inside an object, `key` comes before each value.
class Reply {
public:
    Reply& key(std::string_view name);

    void value(std::string_view text);
    void value(const char* text) { value(std::string_view(text)); }
    void value(bool is_true) { literal(is_true ? "true" : "false"); }
    void value(double number);
    void value(std::integral auto number) { literal(std::to_string(number)); }
    void null() { literal("null"); }

    void field(std::string_view name, const auto& content) { key(name).value(content); }

    // `write` writes the keys and their values.
    void object(auto write) {
        open('{');
        write();
        close('}');
    }
    // `write` writes the value of a row.
    void array(const auto& rows, auto write) {
        open('[');
        for (const auto& row : rows) write(row);
        close(']');
    }
    void array(const auto& rows) {
        array(rows, [&](const auto& row) { value(row); });
    }
    // `write` writes the keys of a row.
    void objects(const auto& rows, auto write) {
        array(rows, [&](const auto& row) { object([&] { write(row); }); });
    }

    // A Uint8Array, Uint32Array or Float64Array.
    void column(std::span<const uint8_t> numbers) { add_column("u8", numbers); }
    void column(std::span<const uint32_t> numbers) { add_column("u32", numbers); }
    void column(std::span<const double> numbers) { add_column("f64", numbers); }
    // `get` gives a row's number, or its id.
    template <class Number>
    void column(const auto& rows, auto get) {
        std::vector<Number> numbers;
        numbers.reserve(std::size(rows));
        for (const auto& row : rows) numbers.push_back(static_cast<Number>(get(row)));
        column(std::span<const Number>(numbers));
    }

    std::string finish() &&;

private:
    void separate();
    void literal(std::string_view text);
    void open(char bracket);
    void close(char bracket);
    template <class Number>
    void add_column(std::string_view type, std::span<const Number> numbers) {
        add_column(type, numbers.size(),
                   {reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes()});
    }
    void add_column(std::string_view type, size_t length, std::string_view bytes);

    std::string json_;
    std::string columns_;
    bool follows_value_ = false;
};

}  // namespace sonde::server
