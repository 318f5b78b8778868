// The encodings are those of Intel's Software Developer's Manual, volume 2, appendix A.
#include "capture/stacks/instruction.h"

#include <algorithm>
#include <cstring>
#include <initializer_list>

namespace sonde::capture::stacks {
namespace {

constexpr size_t longest_instruction = 15;

enum class Map : uint8_t { one_byte, x0f, x0f38, x0f3a, half_precision };

// An instruction up to its opcode.
struct Head {
    Map map = Map::one_byte;
    uint8_t opcode = 0;
    size_t size = 0;
    bool is_16_bit = false;
    bool extends_base = false;             // REX.B, or its like.
    std::optional<uint8_t> other_operand;  // VEX.vvvv, without its top bit.
};

bool is_any(uint8_t byte, std::initializer_list<uint8_t> values) {
    return std::ranges::find(values, byte) != values.end();
}

bool is_in(uint8_t byte, uint8_t first, uint8_t last) { return byte >= first && byte <= last; }

uint8_t byte_at(const CodeBytes& code, size_t at) { return at < code.size() ? code[at] : 0; }

Map map_numbered(unsigned number) {
    return number >= 1 && number <= 3 ? static_cast<Map>(number) : Map::half_precision;
}

Head read_head(const CodeBytes& code) {
    Head head;
    const auto next = [&] { return byte_at(code, head.size++); };
    uint8_t byte = next();
    uint8_t rex = 0;
    for (; is_in(byte, 0x40, 0x4f) || is_in(byte, 0x64, 0x67) ||
           is_any(byte, {0x26, 0x2e, 0x36, 0x3e, 0xf0, 0xf2, 0xf3});
         byte = next()) {
        rex = is_in(byte, 0x40, 0x4f) ? byte : 0;  // It counts only just before the opcode.
        head.is_16_bit |= byte == 0x66;
    }
    head.is_16_bit &= (rex & 8) == 0;
    head.extends_base = (rex & 1) != 0;
    if (byte == 0xc5) {  // VEX in two bytes.
        head.map = Map::x0f;
        head.other_operand = ~next() >> 3 & 7;
        byte = next();
    } else if (byte == 0xc4 || byte == 0x62) {  // VEX in three, and EVEX.
        const uint8_t first = next();
        head.map = map_numbered(first & 7);
        head.extends_base = (first & 0x20) == 0;
        head.other_operand = ~next() >> 3 & 7;
        if (byte == 0x62) next();
        byte = next();
    } else if (byte == 0x0f) {
        byte = next();
        head.map = byte == 0x38 ? Map::x0f38 : byte == 0x3a ? Map::x0f3a : Map::x0f;
        if (head.map != Map::x0f) byte = next();
    }
    head.opcode = byte;
    return head;
}

// System calls, which may block or fork; xbegin; and the encodings of 3DNow!, XOP and APX.
bool is_immovable(const CodeBytes& code, const Head& head) {
    const uint8_t after = byte_at(code, head.size);
    if (head.other_operand) {
        const uint8_t first = byte_at(code, head.size - 4);
        return byte_at(code, head.size - 5) == 0x62 && ((first & 8) != 0 || (first & 7) == 4);
    }
    if (head.map == Map::x0f) return is_any(head.opcode, {0x05, 0x0f, 0x34});
    return head.map == Map::one_byte &&
           (is_any(head.opcode, {0xcd, 0xd5}) || (head.opcode == 0xc7 && after == 0xf8) ||
            (head.opcode == 0x8f && (after & 0x38) != 0));
}

bool has_modrm(const Head& head) {
    const uint8_t code = head.opcode;
    if (head.map == Map::one_byte) {
        return (code < 0x40 && (code & 7) < 4) || is_in(code, 0x80, 0x8f) ||
               is_in(code, 0xd0, 0xd3) || is_in(code, 0xd8, 0xdf) ||
               is_any(code, {0x63, 0x69, 0x6b, 0xc0, 0xc1, 0xc6, 0xc7, 0xf6, 0xf7, 0xfe, 0xff});
    }
    if (head.map != Map::x0f) return true;
    if (head.other_operand) return code != 0x77;
    return !is_in(code, 0x05, 0x09) && !is_in(code, 0x30, 0x37) && !is_in(code, 0xc8, 0xcf) &&
           !is_any(code, {0x0b, 0x0e, 0x77, 0xa0, 0xa1, 0xa2, 0xa8, 0xa9, 0xaa});
}

// For an instruction with a ModRM byte, whose middle field is `reg`.
size_t immediate_size(const Head& head, uint8_t reg) {
    const uint8_t code = head.opcode;
    if (head.map == Map::x0f3a) return 1;
    if (head.map == Map::x0f) {
        return is_in(code, 0x70, 0x73) || is_any(code, {0xa4, 0xac, 0xba, 0xc2, 0xc4, 0xc5, 0xc6});
    }
    if (head.map != Map::one_byte) return 0;
    const bool is_test = reg < 2;
    if (is_any(code, {0x69, 0x81, 0xc7}) || (code == 0xf7 && is_test))
        return head.is_16_bit ? 2 : 4;
    return is_any(code, {0x6b, 0x80, 0x83, 0xc0, 0xc1, 0xc6}) || (code == 0xf6 && is_test);
}

// The size of a relative branch's displacement, or 0.
size_t displacement_size(const Head& head) {
    const uint8_t code = head.opcode;
    if (head.map == Map::x0f) return !head.other_operand && is_in(code, 0x80, 0x8f) ? 4 : 0;
    if (head.map != Map::one_byte) return 0;
    if (code == 0xe8 || code == 0xe9) return 4;
    return is_in(code, 0x70, 0x7f) || is_in(code, 0xe0, 0xe3) || code == 0xeb;
}

void move_branch(MovedInstruction& moved, size_t at, size_t size) {
    int32_t displacement = moved.bytes[at] < 0x80 ? moved.bytes[at] : moved.bytes[at] - 0x100;
    if (size == 4) std::memcpy(&displacement, &moved.bytes[at], size);
    moved.branch = displacement;
    std::fill_n(&moved.bytes[at], size, 0);
    moved.bytes[at] = 1;
}

// [rip + disp32] becomes [base + disp32]. No instruction with such an operand uses one of the three
// registers without naming it, and none names more than two.
void move_operand(MovedInstruction& moved, const Head& head, uint8_t reg) {
    uint8_t base = 7;
    while (base == reg || base == head.other_operand) --base;
    moved.bytes[head.size] = 0x80 | reg << 3 | base;
    moved.base_register = base + (head.extends_base ? 8 : 0);
}

}  // namespace

std::optional<MovedInstruction> move_instruction(const CodeBytes& original) {
    const Head head = read_head(original);
    if (head.size > longest_instruction || is_immovable(original, head)) return std::nullopt;
    const uint8_t modrm = original[head.size];
    const uint8_t reg = modrm >> 3 & 7;
    const uint8_t code = head.opcode;
    MovedInstruction moved{original};
    if (head.map == Map::one_byte) {
        moved.is_call = code == 0xe8 || (code == 0xff && reg == 2);
        moved.is_absolute =
            is_any(code, {0xc2, 0xc3, 0xca, 0xcb, 0xcf}) || (code == 0xff && is_in(reg, 2, 5));
        moved.ends_in_trap = is_in(code, 0xa4, 0xa7) || is_in(code, 0xaa, 0xaf) || code == 0x9c;
    }
    const size_t displacement = displacement_size(head);
    const bool uses_rip = displacement == 0 && has_modrm(head) && (modrm & 0xc7) == 5;
    moved.length = head.size + (uses_rip ? 5 + immediate_size(head, reg) : displacement);
    if (moved.length > longest_instruction) return std::nullopt;
    if (displacement != 0) move_branch(moved, head.size, displacement);
    if (uses_rip) move_operand(moved, head, reg);
    if (moved.ends_in_trap) moved.bytes[head.size] = int3;
    return moved;
}

}  // namespace sonde::capture::stacks
