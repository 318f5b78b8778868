// Runs a function's call frame instructions up to one address. The resulting row says where the
// caller's registers are, in terms of the canonical frame address (CFA): rsp before the call.
#pragma once

#include <array>
#include <cstdint>

#include "unwind/frame_table.h"

namespace sonde::unwind {

// DWARF's numbers for x86-64: rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, return address.
inline constexpr unsigned bp_register = 6;
inline constexpr unsigned sp_register = 7;
inline constexpr unsigned pc_register = 16;
inline constexpr unsigned register_count = 17;

struct Location {
    enum class Kind : uint8_t {
        unchanged,
        undefined,
        at_offset,      // In memory at CFA + value.
        is_offset,      // CFA + value.
        in_register,    // `base` + value.
        at_expression,  // In memory where the expression points.
        is_expression,
    };
    Kind kind = Kind::unchanged;
    uint8_t base = 0;
    int32_t value = 0;  // For an expression, its offset in `FrameRow::records`.
};

struct FrameRow {
    enum class Kind : uint8_t {
        described,
        undescribed,  // No usable record. The frame pointer is the only hope.
        first,        // The first function of a thread: it has no caller.
        // Not a real call: a return address planted at the start of a function, as makecontext
        // does beneath a fiber. The stack ends before this frame.
        planted,
    };
    Kind kind = Kind::undescribed;
    bool is_signal_frame = false;
    Location cfa;  // `in_register` or `is_expression`.
    std::array<Location, register_count> registers;
    Region records;

    Region expression(Location location) const;
};

// `pc` is an instruction's address or, for a caller, its return address less one.
FrameRow find_row(const FrameTable& table, uint64_t pc);

}  // namespace sonde::unwind
