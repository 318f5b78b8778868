#include "unwind/expression.h"

namespace sonde::unwind {
namespace {

// DWARF 5, section 2.5.1.
enum Operation : uint8_t {
    deref = 0x06,
    const1u = 0x08,
    const1s = 0x09,
    const2u = 0x0a,
    const2s = 0x0b,
    const4u = 0x0c,
    const4s = 0x0d,
    const8u = 0x0e,
    const8s = 0x0f,
    constu = 0x10,
    consts = 0x11,
    duplicate = 0x12,
    drop = 0x13,
    bit_and = 0x1a,
    minus = 0x1c,
    mul = 0x1e,
    bit_or = 0x21,
    plus = 0x22,
    plus_uconst = 0x23,
    shl = 0x24,
    shr = 0x25,
    bit_xor = 0x27,
    eq = 0x29,
    ge = 0x2a,
    gt = 0x2b,
    le = 0x2c,
    lt = 0x2d,
    ne = 0x2e,
    lit0 = 0x30,
    breg0 = 0x70,
};

std::optional<uint64_t> read_constant(uint8_t operation, ByteReader& code) {
    if (operation >= lit0 && operation < lit0 + 32) return operation - lit0;
    switch (operation) {
        case const1u:
            return code.read<uint8_t>();
        case const1s:
            return code.read<int8_t>();
        case const2u:
            return code.read<uint16_t>();
        case const2s:
            return code.read<int16_t>();
        case const4u:
            return code.read<uint32_t>();
        case const4s:
            return code.read<int32_t>();
        case const8u:
        case const8s:
            return code.read<uint64_t>();
        case constu:
            return code.uleb();
        case consts:
            return code.sleb();
        default:
            return std::nullopt;
    }
}

std::optional<uint64_t> combine(uint8_t operation, uint64_t left, uint64_t right) {
    const auto order = static_cast<int64_t>(left) <=> static_cast<int64_t>(right);
    switch (operation) {
        case bit_and:
            return left & right;
        case bit_or:
            return left | right;
        case bit_xor:
            return left ^ right;
        case plus:
            return left + right;
        case minus:
            return left - right;
        case mul:
            return left * right;
        case shl:
            return right < 64 ? left << right : 0;
        case shr:
            return right < 64 ? left >> right : 0;
        case eq:
            return order == 0;
        case ne:
            return order != 0;
        case ge:
            return order >= 0;
        case gt:
            return order > 0;
        case le:
            return order <= 0;
        case lt:
            return order < 0;
        default:
            return std::nullopt;
    }
}

// Any misuse, or an unknown value, spoils the result.
class Stack {
public:
    void push(std::optional<uint64_t> value) {
        failed_ |= !value || size_ == values_.size();
        if (value && !failed_) values_[size_++] = *value;
    }
    uint64_t pop() {
        failed_ |= size_ == 0;
        return failed_ ? 0 : values_[--size_];
    }
    bool failed() const { return failed_; }

private:
    std::array<uint64_t, 8> values_{};
    size_t size_ = 0;
    bool failed_ = false;
};

}  // namespace

std::optional<uint64_t> evaluate(Region expression, std::optional<uint64_t> initial,
                                 const Registers& registers, Memory& memory) {
    ByteReader code(expression);
    Stack stack;
    if (initial) stack.push(initial);
    while (!code.at_end() && !stack.failed()) {
        const auto operation = code.read<uint8_t>();
        if (const auto constant = read_constant(operation, code)) {
            stack.push(constant);
        } else if (operation >= breg0 && operation < breg0 + 32) {
            const auto base = registers.get(operation - breg0);
            stack.push(base ? std::optional(*base + code.sleb()) : std::nullopt);
        } else if (const uint64_t top = stack.pop(); operation == deref) {
            stack.push(memory.read(top));
        } else if (operation == plus_uconst) {
            stack.push(top + code.uleb());
        } else if (operation == duplicate) {
            stack.push(top);
            stack.push(top);
        } else if (operation != drop) {
            stack.push(combine(operation, stack.pop(), top));
        }
    }
    const uint64_t result = stack.pop();
    if (stack.failed() || code.failed()) return std::nullopt;
    return result;
}

}  // namespace sonde::unwind
