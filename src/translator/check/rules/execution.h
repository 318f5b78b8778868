// One run of an instruction, just before it happens: its operands' values and shadows.
#pragma once

#include "translator/check/code/reach.h"
#include "translator/check/rules/partial_word.h"

namespace sonde::translator {

// Half the code of a condition, whose lowest bit negates it.
enum class Question : uint8_t {
    overflow,
    below,
    equal,
    not_above,
    sign,
    parity,
    less,
    not_greater
};

class Execution {
public:
    // Reports addresses that are undefined or out of bounds.
    Execution(Thread& running, const Step& described);

    Thread& thread;
    const Step& step;
    RegisterShadow& shadow;
    // Of the first undefined input that has been read. All that is written gets it.
    OriginTag origin = 0;

    const Operand& operand(size_t index) const { return step.operands[index]; }
    const Reach& reach(size_t access) const { return reaches_[access]; }
    bool loads_undefined() const;
    void define_stores();

    // For operands of up to 8 bytes.
    PartialWord read(const Operand& from);
    uint64_t undefined_word(const Operand& from);
    void write(const Operand& to, uint64_t undefined);

    // For any operand: all of a register, or the memory, repeated if it is broadcast.
    VectorBytes value_bytes(const Operand& from);
    VectorBytes undefined_bytes(const Operand& from);
    bool has_undefined(const Operand& from, size_t bytes);
    void replace_bytes(const Operand& to, const VectorBytes& undefined);
    // As the instruction writes the first bytes of a register: SSE keeps the rest, and AVX clears
    // it.
    void write_bytes(const Operand& to, VectorBytes undefined, size_t bytes);

    PartialWord read_flag(Flags flag);
    PartialWord read_selection();  // The mask register, or all ones.
    bool is_undefined(Question question);
    // Of those that the instruction writes. It defines the ones that it fixes.
    void write_flags(Flags undefined);
    // Those that describe a result of that size.
    static Flags flags_of(PartialWord result, unsigned bytes);

    // One cause gives one report, so the callers then define what was used.
    void report_condition();
    void require_defined(Reg reg, uint64_t bits, wire::Fault fault);

private:
    void take_origin(OriginTag tag) {
        if (origin == 0) origin = tag;
    }
    void take_origin_from(const Reach& reach, const uint8_t* undefined, size_t size);
    void store(const Reach& reach, const uint8_t* undefined, size_t size);

    std::array<Reach, 3> reaches_;
};

}  // namespace sonde::translator
