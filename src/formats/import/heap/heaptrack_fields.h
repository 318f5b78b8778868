#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace sonde::formats {

// What is wrong with a line, as a clause. The reader adds where it is.
struct HeaptrackFault {
    std::string_view cause;
};

// A line of a Heaptrack file after its letter: hexadecimal numbers and texts, each after a space.
// Its methods throw HeaptrackFault.
class HeaptrackFields {
public:
    // From file version 3 on, a text follows its length.
    HeaptrackFields(std::string_view rest, bool has_sized_texts)
        : rest_(rest), has_sized_texts_(has_sized_texts) {}

    bool at_end() const { return rest_.size() <= 1; }
    std::string_view rest() const { return at_end() ? "" : rest_.substr(1); }

    uint64_t number() {
        uint64_t value = 0;
        const char* const last = rest_.data() + rest_.size();
        const auto [end, error] =
            std::from_chars(at_end() ? last : rest_.data() + 1, last, value, 16);
        if (error != std::errc() || rest_[0] != ' ' || (end != last && *end != ' ')) {
            throw HeaptrackFault{"a hexadecimal number is missing"};
        }
        rest_.remove_prefix(end - rest_.data());
        return value;
    }

    // Unless texts have sizes, it runs to the line's end.
    std::string_view text() { return take(has_sized_texts_ ? number() : rest().size()); }
    // Unless texts have sizes, it runs to a space.
    std::string_view word() {
        return take(has_sized_texts_ ? number() : rest().substr(0, rest().find(' ')).size());
    }

private:
    std::string_view take(uint64_t size) {
        if (size > rest().size()) throw HeaptrackFault{"a text is shorter than its length"};
        const std::string_view taken = rest().substr(0, size);
        rest_.remove_prefix(std::min(size + 1, rest_.size()));
        return taken;
    }

    std::string_view rest_;
    bool has_sized_texts_;
};

}  // namespace sonde::formats
