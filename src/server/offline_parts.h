// The data of an exported page: named parts, each a `Reply` that is compressed by itself, so that
// the page opens only those that a view needs. viewer/src/offline/parts.ts reads them.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "server/reply.h"

namespace sonde::server {

class PageData {
public:
    // A name is made of letters, digits and dashes.
    void add(std::string_view name, std::string_view reply);
    // `write` writes the keys of an object.
    void add(std::string_view name, std::invocable<Reply&> auto write) {
        Reply reply;
        reply.object([&] { write(reply); });
        add(name, std::move(reply).finish());
    }

    const std::string& html() const { return html_; }

private:
    std::string html_;
};

// A column of integers, each in as few bytes as it needs.
class Packed {
public:
    template <class Number>
    void add(Number number) {
        add_number(static_cast<int64_t>(number));
    }
    // Adds a number's difference from the last one that was given to this function.
    template <class Number>
    void add_change(Number number) {
        add(static_cast<uint64_t>(number) - last_);
        last_ = static_cast<uint64_t>(number);
    }

    void write(Reply& reply, std::string_view name) const { reply.key(name).column(bytes_); }

private:
    void add_number(int64_t number);

    std::vector<uint8_t> bytes_;
    uint64_t last_ = 0;
};

// Writes a column of what `get` gives for each row.
void pack(Reply& reply, std::string_view name, const auto& rows, auto get) {
    Packed column;
    for (const auto& row : rows) column.add(std::invoke(get, row));
    column.write(reply, name);
}

// The same, as differences from row to row.
void pack_changes(Reply& reply, std::string_view name, const auto& rows, auto get) {
    Packed column;
    for (const auto& row : rows) column.add_change(std::invoke(get, row));
    column.write(reply, name);
}

}  // namespace sonde::server
