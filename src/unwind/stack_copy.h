#pragma once

#include <cstring>
#include <string_view>

#include "unwind/machine.h"

namespace sonde::unwind {

// The part of a stack that the kernel copied into a sample.
class StackCopy final : public Memory {
public:
    StackCopy(uint64_t start, std::string_view bytes) : start_(start), bytes_(bytes) {}

    std::optional<uint64_t> read(uint64_t address) override {
        constexpr uint64_t largest_stack = 64 << 20;
        uint64_t word = 0;
        const uint64_t offset = address - start_;
        if (offset > bytes_.size() || bytes_.size() - offset < sizeof word) {
            was_too_short_ |= offset < largest_stack;
            return std::nullopt;
        }
        std::memcpy(&word, bytes_.data() + offset, sizeof word);
        return word;
    }

    // A word was wanted from just beyond the copy.
    bool was_too_short() const { return was_too_short_; }

private:
    bool was_too_short_ = false;
    uint64_t start_;
    std::string_view bytes_;
};

}  // namespace sonde::unwind
