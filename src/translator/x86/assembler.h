// Writes the few x86-64 instructions that the translator adds to a program's own.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

namespace sonde::translator {

using Code = uint8_t*;

enum class Reg : uint8_t {
    // clang-format off
    rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15, none
    // clang-format on
};

using RegisterSet = uint16_t;

constexpr unsigned number_of(Reg reg) { return static_cast<unsigned>(reg); }
constexpr RegisterSet set_of(Reg reg) { return static_cast<RegisterSet>(1U << number_of(reg)); }

template <class Visit>
void for_each_register(RegisterSet registers, Visit visit) {
    for (; registers != 0; registers &= registers - 1)
        visit(Reg{static_cast<uint8_t>(__builtin_ctz(registers))});
}

enum class Segment : uint8_t { none = 0, fs = 0x64, gs = 0x65 };

struct Mem {
    Reg base = Reg::none;
    int64_t offset = 0;  // Without a base or an index, the address itself.
    Reg index = Reg::none;
    uint8_t scale = 1;
    Segment segment = Segment::none;
    bool has_short_address = false;  // Of 32 bits.

    constexpr bool is_fixed() const { return base == Reg::none && index == Reg::none; }
};

inline Mem at(Reg base, int64_t offset = 0) { return {base, offset}; }
inline Mem at(const void* address) { return {Reg::none, reinterpret_cast<int64_t>(address)}; }

inline Mem offset_by(Mem memory, int64_t bytes) {
    memory.offset += bytes;
    return memory;
}

enum class Width : uint8_t { byte, quarter, half, full };  // 8, 16, 32 and 64 bits.

// The narrowest that holds so many bytes, or the widest.
constexpr Width width_for(uint64_t bytes) {
    return Width{static_cast<uint8_t>(bytes >= 8 ? 3 : std::bit_width(bytes - 1))};
}

enum class Condition : uint8_t { overflow = 0, below = 2, equal = 4, not_equal = 5, above = 7 };

constexpr Condition opposite(Condition condition) {
    return Condition{static_cast<uint8_t>(static_cast<uint8_t>(condition) ^ 1)};
}

enum class Operation : uint8_t { add = 0, bit_or = 1, bit_and = 4, sub = 5, bit_xor = 6, cmp = 7 };

constexpr bool fits_32_bits(int64_t value) { return value == static_cast<int32_t>(value); }

// With room for the length of an instruction.
inline bool is_within_reach(const uint8_t* from, int64_t address) {
    const int64_t distance = address - reinterpret_cast<int64_t>(from);
    return fits_32_bits(distance) && fits_32_bits(distance - 32);
}

// The 32-bit distance of a jump or call, which can be set later.
class Jump {
public:
    Jump() = default;
    explicit Jump(Code distance) : distance_(distance) {}

    // One store, which other threads see whole if `Assembler::align_jump` came first.
    void aim(const uint8_t* target) const {
        const auto distance = static_cast<int32_t>(target - (distance_ + 4));
        asm volatile("movl %1, (%0)" : : "r"(distance_), "r"(distance) : "memory");
    }

    Code target() const {
        int32_t distance = 0;
        std::memcpy(&distance, distance_, 4);
        return distance_ + 4 + distance;
    }

    Code place() const { return distance_; }

private:
    Code distance_ = nullptr;
};

class Assembler {
public:
    Assembler() = default;
    explicit constexpr Assembler(Code start) : next_(start) {}

    Code here() const { return next_; }
    void bind(Jump jump) const { jump.aim(next_); }

    void copy(const uint8_t* bytes, size_t size) {
        for (size_t i = 0; i < size; ++i) next_[i] = bytes[i];
        next_ += size;
    }

    template <class T>
    void data(T value) {
        std::memcpy(next_, &value, sizeof value);
        next_ += sizeof value;
    }

    void skip(size_t size) { next_ += size; }
    void align(size_t unit);
    void align_jump(unsigned bytes = 5);  // Keeps so many within one unit of instruction fetch.

    void mov(Reg to, Reg from, Width width = Width::full) { direct(0x8b, to, from, width); }
    void mov(Reg to, const Mem& from, Width width = Width::full);  // Extends with zeros.
    void mov(const Mem& to, Reg from, Width width = Width::full);
    void mov(Reg to, uint64_t value);
    void mov(const Mem& to, int32_t value, Width width = Width::full);
    // Of 32 bits.
    void move_if(Condition condition, Reg to, const Mem& from) {
        indirect(0x0f40 | static_cast<unsigned>(condition), number_of(to), from, Width::half);
    }
    void lea(Reg to, Mem address, Width width = Width::full);

    void apply(Operation operation, Reg to, Reg from, Width width = Width::full);
    void apply(Operation operation, Reg to, const Mem& from, Width width = Width::full);
    void apply(Operation operation, const Mem& to, Reg from, Width width = Width::full);
    void apply(Operation operation, Reg to, int32_t value, Width width = Width::full);
    void apply(Operation operation, const Mem& to, int32_t value, Width width = Width::full);

    // clang-format off
    template <class To, class From>
    void add(To to, From from, Width width = Width::full) { apply(Operation::add, to, from, width); }
    template <class To, class From>
    void sub(To to, From from, Width width = Width::full) { apply(Operation::sub, to, from, width); }
    template <class To, class From>
    void cmp(To to, From from, Width width = Width::full) { apply(Operation::cmp, to, from, width); }
    template <class To, class From>
    void bit_and(To to, From from, Width width = Width::full) { apply(Operation::bit_and, to, from, width); }
    template <class To, class From>
    void bit_or(To to, From from, Width width = Width::full) { apply(Operation::bit_or, to, from, width); }
    // clang-format on

    void test(const Mem& bits, int32_t mask, Width width);
    void test(Reg bits, int32_t mask);  // Of 32 bits.
    void test(const Mem& bits, Reg mask) { indirect(0x85, number_of(mask), bits, Width::full); }
    void flip_bit(Reg reg, uint8_t bit);
    void ror(Reg reg, uint8_t bits) { shift(1, reg, bits); }
    // These two leave the flags alone, and need BMI2.
    void rorx(Reg to, Reg from, uint8_t bits);
    void shrx(Reg reg, Reg bits);
    void inc(const Mem& to) { indirect(0xff, 0, to, Width::full); }
    void bit_not(Reg reg) { direct(0xf7, Reg{2}, reg, Width::full); }
    void shl(Reg reg, uint8_t bits) { shift(4, reg, bits); }
    void shr(Reg reg, uint8_t bits) { shift(5, reg, bits); }
    void imul(Reg to, const Mem& by) { indirect(0x0faf, number_of(to), by, Width::full); }
    void imul(Reg to, const Mem& from, int32_t by);  // Of 32 bits.

    void push(Reg reg) { with_register(0x50, reg, Width::half); }
    void pop(Reg reg) { with_register(0x58, reg, Width::half); }
    void push(const Mem& from) { indirect(0xff, 6, from, Width::half); }
    void pop(const Mem& to) { indirect(0x8f, 0, to, Width::half); }
    void push(int32_t value);

    // The six arithmetic flags, to and from ax.
    void flags_to_ax();
    void flags_from_ax();
    void pushf() { byte(0x9c); }
    void popf() { byte(0x9d); }

    Jump jmp(const uint8_t* target = nullptr) { return relative(0xe9, target); }
    Jump call(const uint8_t* target = nullptr) { return relative(0xe8, target); }
    Jump jump_if(Condition condition, const uint8_t* target = nullptr);
    void jmp(const Mem& target) { indirect(0xff, 4, target, Width::half); }
    void call(const Mem& target) { indirect(0xff, 2, target, Width::half); }
    void call(Reg target) { direct(0xff, Reg{2}, target, Width::half); }
    void ret(uint16_t popped = 0);
    void ud2() { opcode(0x0f0b); }

    // A jump of up to 127 bytes forward, to where `bind_near` is then called.
    Code jump_near_if(Condition condition);
    Code jump_near();
    void bind_near(Code distance) const { *distance = static_cast<uint8_t>(next_ - distance - 1); }

private:
    void byte(unsigned value) { *next_++ = static_cast<uint8_t>(value); }
    void opcode(unsigned value);
    void rex(Width width, unsigned reg, Reg index, Reg base);
    void direct(unsigned code, Reg reg, Reg other, Width width);
    void indirect(unsigned code, unsigned reg, const Mem& memory, Width width, int following = 0);
    void with_register(unsigned code, Reg reg, Width width);
    void vex(unsigned map, unsigned code, Reg reg, Reg second, Reg other);
    void immediate(int32_t value, Width width);
    void shift(uint8_t kind, Reg reg, uint8_t bits);
    Jump relative(unsigned code, const uint8_t* target);

    Code next_ = nullptr;
};

}  // namespace sonde::translator
