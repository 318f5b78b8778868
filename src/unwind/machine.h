// What unwinding can know of a thread: some of its registers and some of its memory.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "unwind/frame_row.h"

namespace sonde::unwind {

class Registers {
public:
    std::optional<uint64_t> get(uint64_t number) const {
        if (number >= register_count || (known_ >> number & 1) == 0) return std::nullopt;
        return values_[number];
    }

    void set(unsigned number, std::optional<uint64_t> value) {
        values_[number] = value.value_or(0);
        known_ = value ? known_ | 1U << number : known_ & ~(1U << number);
    }

    uint64_t pc() const { return values_[pc_register]; }
    uint64_t sp() const { return values_[sp_register]; }

private:
    std::array<uint64_t, register_count> values_{};
    uint32_t known_ = 0;
};

// A live stack, or a copy of one.
class Memory {
public:
    // The word at `address`, if it is safe to read.
    virtual std::optional<uint64_t> read(uint64_t address) = 0;

protected:
    ~Memory() = default;
};

}  // namespace sonde::unwind
