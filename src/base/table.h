// Typed ids and the tables that they index. An id is an `enum class X : uint32_t`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace sonde::base {

template <class Id>
constexpr uint32_t index(Id id) {
    return static_cast<uint32_t>(id);
}

// The ids from 0 up to a size, for range-for.
template <class Id>
struct IdRange {
    struct Iterator {
        uint32_t at;
        Id operator*() const { return static_cast<Id>(at); }
        void operator++() { ++at; }
        bool operator==(const Iterator&) const = default;
    };
    uint32_t size;
    Iterator begin() const { return {0}; }
    Iterator end() const { return {size}; }
};

// A vector that only its own kind of id can index.
template <class Id, class Row>
class Table : public std::vector<Row> {
    using Rows = std::vector<Row>;

public:
    using Rows::Rows;

    typename Rows::reference operator[](Id id) { return Rows::operator[](index(id)); }
    typename Rows::const_reference operator[](Id id) const { return Rows::operator[](index(id)); }

    Id add(Row row) {
        this->push_back(std::move(row));
        return static_cast<Id>(this->size() - 1);
    }
    bool has(Id id) const { return index(id) < this->size(); }
    IdRange<Id> ids() const { return {static_cast<uint32_t>(this->size())}; }
};

}  // namespace sonde::base
