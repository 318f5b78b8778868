// The bytes of one value in a column.
#pragma once

#include <concepts>
#include <optional>
#include <protozero/data_view.hpp>
#include <protozero/varint.hpp>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "store/chunk.h"
#include "store/schema.h"

namespace sonde::store {

template <class T>
concept Number = std::integral<T> || std::is_enum_v<T>;

template <class T>
concept Compound = requires(T value) {
    parts_of(value);
};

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
    template <Compound T>
    void put(const T& value) {
        std::apply([&](const auto&... parts) { (put(parts), ...); }, parts_of(value));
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
    template <Compound T>
    void get(T& value) {
        std::apply([&](auto&... parts) { (get(parts), ...); }, parts_of(value));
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

}  // namespace sonde::store
