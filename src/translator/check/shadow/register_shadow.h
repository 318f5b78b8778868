// Which bits of a thread's registers are undefined. It is all zeros unless definedness is tracked.
#pragma once

#include "translator/check/shadow/values.h"
#include "translator/x86/instruction.h"
#include "translator/x86/vector_registers.h"

namespace sonde::translator {

// In a set of registers, the flags take the place of rsp, which is always taken for defined.
inline constexpr uint64_t flags_register = set_of(Reg::rsp);
inline constexpr uint64_t all_registers = UINT64_MAX;
inline constexpr unsigned flags_bit = number_of(Reg::rsp);
inline constexpr unsigned x87_bit = __builtin_ctzll(x87_registers);

struct RegisterShadow {
    // The registers that may have an undefined bit. The shadows of all others are 0.
    uint64_t dirty;
    std::array<uint64_t, 16> general;
    Flags flags;
    // Conditions that a comparison has decided although some flag of theirs is undefined, as a set
    // by half the condition's code.
    uint8_t decided;
    uint8_t x87;  // A bit for each physical register.
    bool x87_status;
    std::array<uint64_t, 8> masks;
    std::array<uint64_t, 8> mmx;
    std::array<VectorBytes, 32> vectors;
    std::array<OriginTag, 64> origins;  // By the register's bit in `dirty`.

    void note(unsigned bit, bool is_undefined, OriginTag origin) {
        dirty = (dirty & ~(uint64_t{1} << bit)) | uint64_t{is_undefined} << bit;
        origins[bit] = origin;
    }

    void set_general(unsigned number, uint64_t undefined, OriginTag origin) {
        if (number == flags_bit) return;
        general[number] = undefined;
        note(number, undefined != 0, origin);
    }

    void set_flags(Flags undefined, OriginTag origin) {
        flags = undefined;
        decided = 0;
        note(flags_bit, undefined != 0, origin);
    }

    void set_mask(unsigned number, uint64_t undefined, OriginTag origin) {
        masks[number] = undefined;
        note(first_mask_bit + number, undefined != 0, origin);
    }

    void set_vector(unsigned number, const VectorBytes& undefined, OriginTag origin);
    void note_x87(OriginTag origin);
};

static_assert(register_shadow_offset + sizeof(RegisterShadow) <= heap_cache_offset);

inline RegisterShadow& shadow_of(Thread& thread) {
    return *reinterpret_cast<RegisterShadow*>(thread.memory(register_shadow_offset));
}

constexpr uint64_t low_bits(unsigned count) {
    return count >= 64 ? UINT64_MAX : (uint64_t{1} << count) - 1;
}

void define_registers(Thread& thread, uint64_t registers);

// Those that the instruction reads or writes.
uint64_t registers_of(const Instruction& instruction);

// To and from the value shadow of an area that FXSAVE or XSAVE fills. The first defines the rest.
struct SavedArea {
    uint64_t address;
    uint64_t features;
    uint32_t bytes;
    bool is_compact;
    uint64_t layout;  // All features that a compact area has room for.
};

void save_shadows(Thread& thread, const SavedArea& area);
void restore_shadows(Thread& thread, const SavedArea& area);

// The same for the frame of a signal, with the addresses of its ucontext and its XSAVE area.
void save_for_signal(Thread& thread, uint64_t context, uint64_t vectors);
void restore_after_signal(Thread& thread, uint64_t context, uint64_t vectors);

}  // namespace sonde::translator
