#include "translator/x86/assembler.h"

#include <algorithm>
#include <array>
#include <bit>

namespace sonde::translator {
namespace {

constexpr unsigned fetch_bytes = 32;

constexpr bool fits_8_bits(int64_t value) { return value == static_cast<int8_t>(value); }
constexpr unsigned low_bits(Reg reg) { return number_of(reg) & 7; }
constexpr unsigned high_bit(Reg reg) { return number_of(reg) >> 3 & 1; }
constexpr unsigned code_of(Operation operation) { return static_cast<unsigned>(operation); }
constexpr int immediate_bytes(Width width) { return std::min(1 << static_cast<int>(width), 4); }
constexpr unsigned wide_bit(Width width) { return width == Width::byte ? 0 : 1; }

// The forms that both makers recommend, by length.
constexpr std::array<std::array<uint8_t, 8>, 9> nops = {{
    {},
    {0x90},
    {0x66, 0x90},
    {0x0f, 0x1f, 0x00},
    {0x0f, 0x1f, 0x40, 0x00},
    {0x0f, 0x1f, 0x44, 0x00, 0x00},
    {0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00},
    {0x0f, 0x1f, 0x80, 0x00, 0x00, 0x00, 0x00},
    {0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00},
}};

}  // namespace

void Assembler::align(size_t unit) {
    for (size_t left = -reinterpret_cast<uint64_t>(next_) % unit; left > 0;) {
        const size_t size = std::min(left, nops.size() - 1);
        copy(nops[size].data(), size);
        left -= size;
    }
}

void Assembler::align_jump(unsigned bytes) {
    if (reinterpret_cast<uint64_t>(next_) % fetch_bytes + bytes > fetch_bytes) align(fetch_bytes);
}

void Assembler::opcode(unsigned value) {
    if (value > 0xff) byte(value >> 8);
    byte(value);
}

void Assembler::rex(Width width, unsigned reg, Reg index, Reg base) {
    const unsigned bits =
        (width == Width::full ? 8 : 0) | (reg >> 3) << 2 | high_bit(index) << 1 | high_bit(base);
    if (bits != 0) byte(0x40 | bits);
}

void Assembler::direct(unsigned code, Reg reg, Reg other, Width width) {
    rex(width, number_of(reg), Reg::none, other);
    opcode(code);
    byte(0xc0 | low_bits(reg) << 3 | low_bits(other));
}

// `following` is the size of the immediate, which a relative address must allow for.
void Assembler::indirect(unsigned code, unsigned reg, const Mem& memory, Width width,
                         int following) {
    if (memory.segment != Segment::none) byte(static_cast<unsigned>(memory.segment));
    if (memory.has_short_address) byte(0x67);
    if (width == Width::quarter) byte(0x66);
    rex(width, reg, memory.index, memory.base);
    opcode(code);
    const unsigned field = (reg & 7) << 3;
    if (memory.is_fixed() && !fits_32_bits(memory.offset)) {
        byte(field | 5);
        data(
            static_cast<int32_t>(memory.offset - reinterpret_cast<int64_t>(next_) - 4 - following));
        return;
    }
    const unsigned index = memory.index == Reg::none
                               ? 4 << 3
                               : std::countr_zero(memory.scale) << 6 | low_bits(memory.index) << 3;
    if (memory.base == Reg::none) {
        byte(field | 4);
        byte(index | 5);
        data(static_cast<int32_t>(memory.offset));
        return;
    }
    const bool has_offset = memory.offset != 0 || low_bits(memory.base) == 5;
    const unsigned mode = !has_offset ? 0 : fits_8_bits(memory.offset) ? 0x40 : 0x80;
    if (memory.index != Reg::none || low_bits(memory.base) == 4) {
        byte(mode | field | 4);
        byte(index | low_bits(memory.base));
    } else {
        byte(mode | field | low_bits(memory.base));
    }
    if (mode == 0x40) byte(memory.offset);
    if (mode == 0x80) data(static_cast<int32_t>(memory.offset));
}

void Assembler::with_register(unsigned code, Reg reg, Width width) {
    rex(width, 0, Reg::none, reg);
    byte(code | low_bits(reg));
}

void Assembler::mov(Reg to, const Mem& from, Width width) {
    if (width == Width::quarter) return indirect(0x0fb7, number_of(to), from, Width::half);
    indirect(width == Width::byte ? 0x0fb6 : 0x8b, number_of(to), from, width);
}

void Assembler::mov(const Mem& to, Reg from, Width width) {
    indirect(0x88 | wide_bit(width), number_of(from), to, width);
}

void Assembler::mov(Reg to, uint64_t value) {
    const bool is_short = value <= UINT32_MAX;
    if (!is_short && fits_32_bits(static_cast<int64_t>(value))) {
        direct(0xc7, Reg{0}, to, Width::full);
        return data(static_cast<uint32_t>(value));
    }
    with_register(0xb8, to, is_short ? Width::half : Width::full);
    is_short ? data(static_cast<uint32_t>(value)) : data(value);
}

void Assembler::mov(const Mem& to, int32_t value, Width width) {
    indirect(0xc6 | wide_bit(width), 0, to, width, immediate_bytes(width));
    immediate(value, width);
}

void Assembler::immediate(int32_t value, Width width) {
    for (int i = 0; i < immediate_bytes(width); ++i) byte(value >> (8 * i));
}

void Assembler::test(const Mem& bits, int32_t mask, Width width) {
    indirect(0xf6 | wide_bit(width), 0, bits, width, immediate_bytes(width));
    immediate(mask, width);
}

void Assembler::test(Reg bits, int32_t mask) {
    direct(0xf7, Reg{0}, bits, Width::half);
    data(mask);
}

void Assembler::flip_bit(Reg reg, uint8_t bit) {
    direct(0x0fba, Reg{7}, reg, Width::full);
    byte(bit);
}

// Of 64 bits, with the prefix F2 implied.
void Assembler::vex(unsigned map, unsigned code, Reg reg, Reg second, Reg other) {
    byte(0xc4);
    byte((high_bit(reg) << 7 | high_bit(other) << 5 | map) ^ 0xe0);
    byte(0x83 | (~number_of(second) & 15) << 3);
    byte(code);
    byte(0xc0 | low_bits(reg) << 3 | low_bits(other));
}

void Assembler::rorx(Reg to, Reg from, uint8_t bits) {
    vex(3, 0xf0, to, Reg{0}, from);
    byte(bits);
}

void Assembler::shrx(Reg reg, Reg bits) { vex(2, 0xf7, reg, bits, reg); }

void Assembler::lea(Reg to, Mem address, Width width) {
    address.segment = Segment::none;
    indirect(0x8d, number_of(to), address, width);
}

void Assembler::apply(Operation operation, Reg to, Reg from, Width width) {
    direct(code_of(operation) << 3 | 3, to, from, width);
}

void Assembler::apply(Operation operation, Reg to, const Mem& from, Width width) {
    indirect(code_of(operation) << 3 | 3, number_of(to), from, width);
}

void Assembler::apply(Operation operation, const Mem& to, Reg from, Width width) {
    indirect(code_of(operation) << 3 | 1, number_of(from), to, width);
}

void Assembler::apply(Operation operation, Reg to, int32_t value, Width width) {
    const bool is_short = fits_8_bits(value);
    direct(is_short ? 0x83 : 0x81, Reg{static_cast<uint8_t>(operation)}, to, width);
    is_short ? byte(value) : data(value);
}

void Assembler::apply(Operation operation, const Mem& to, int32_t value, Width width) {
    const bool is_short = width == Width::byte || fits_8_bits(value);
    const unsigned code = width == Width::byte ? 0x80 : is_short ? 0x83 : 0x81;
    indirect(code, code_of(operation), to, width, is_short ? 1 : 4);
    is_short ? byte(value) : data(value);
}

void Assembler::shift(uint8_t kind, Reg reg, uint8_t bits) {
    direct(0xc1, Reg{kind}, reg, Width::full);
    byte(bits);
}

void Assembler::imul(Reg to, const Mem& from, int32_t by) {
    indirect(0x69, number_of(to), from, Width::half, 4);
    data(by);
}

void Assembler::push(int32_t value) {
    byte(0x68);
    data(value);
}

void Assembler::flags_to_ax() {
    byte(0x9f);                                     // lahf
    direct(0x0f90, Reg{0}, Reg::rax, Width::byte);  // seto al
}

void Assembler::flags_from_ax() {
    byte(0x04);  // add al, 127: this overflows if al is 1.
    byte(127);
    byte(0x9e);  // sahf
}

Jump Assembler::relative(unsigned code, const uint8_t* target) {
    opcode(code);
    const Jump jump(next_);
    next_ += 4;
    jump.aim(target != nullptr ? target : next_);
    return jump;
}

Jump Assembler::jump_if(Condition condition, const uint8_t* target) {
    return relative(0x0f80 | static_cast<unsigned>(condition), target);
}

Code Assembler::jump_near_if(Condition condition) {
    byte(0x70 | static_cast<unsigned>(condition));
    return next_++;
}

Code Assembler::jump_near() {
    byte(0xeb);
    return next_++;
}

void Assembler::ret(uint16_t popped) {
    byte(popped == 0 ? 0xc3 : 0xc2);
    if (popped != 0) data(popped);
}

}  // namespace sonde::translator
