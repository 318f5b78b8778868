// At a call, nearly every row says only "the CFA is rsp or rbp plus so much, the return address is
// just below it, and rbp is saved here". That fits in 32 bits, and is cached by return address.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "unwind/frame_row.h"

namespace sonde::unwind {

class Rule {
public:
    enum class Kind : uint8_t {
        none,           // Not in the cache.
        from_sp,        // CFA = rsp + offset.
        from_bp,        // CFA = rbp + offset.
        frame_pointer,  // As `from_bp`, but a guess, for code without a record.
        realigned,      // CFA = the word at rbp - offset. The caller's rbp is at rbp.
        first,          // As FrameRow::Kind.
        planted,
        general,  // It needs `Cursor`: a signal frame, or another base register.
    };

    static constexpr uint32_t offset_limit = 1U << 21;
    static constexpr uint32_t saved_bp_limit = 8U << 8;

    constexpr Rule() = default;
    constexpr explicit Rule(uint32_t bits) : bits_(bits) {}
    constexpr explicit Rule(Kind kind, uint32_t offset = 0, uint32_t saved_bp = 0)
        : bits_(static_cast<uint32_t>(kind) | saved_bp | offset << 11) {}

    constexpr uint32_t bits() const { return bits_; }
    constexpr Kind kind() const { return static_cast<Kind>(bits_ & 7); }
    constexpr uint32_t offset() const { return bits_ >> 11; }
    // How far below the CFA the caller's rbp is: a multiple of 8, or 0 if rbp still holds it.
    constexpr uint32_t saved_bp() const { return bits_ & (saved_bp_limit - 8); }

private:
    uint32_t bits_ = 0;
};

Rule reduce(const FrameRow& row);

// Two-way, lock-free and exact: an entry's place and its tag together give its whole address.
// All zeros is the empty cache.
class RuleCache {
public:
    // `address` must satisfy `is_code_address`.
    Rule find(uint64_t address) const {
        const auto* set = &entries_[set_of(address)];
        const uint64_t tag = address >> set_bits;
        uint64_t entry = set[0].load(std::memory_order_relaxed);
        if (entry >> 32 != tag) [[unlikely]] {
            entry = set[1].load(std::memory_order_relaxed);
            if (entry >> 32 != tag) return {};
        }
        return Rule(static_cast<uint32_t>(entry));
    }

    void insert(uint64_t address, Rule rule);
    // Drops the rules for the addresses from `start` up to and including `last`.
    void forget(uint64_t start, uint64_t last);

private:
    static constexpr unsigned set_bits = 15;
    static constexpr uint64_t set_mask = (1U << set_bits) - 1;

    static size_t set_of(uint64_t address) {
        return 2 * ((address ^ address >> set_bits) & set_mask);
    }

    std::array<std::atomic<uint64_t>, 2U << set_bits> entries_{};
    std::atomic<uint32_t> insertions_{};
};

}  // namespace sonde::unwind
