#include "unwind/rule.h"

#include <optional>

namespace sonde::unwind {
namespace {

using Kind = Location::Kind;

// For the expression "rbp + N", followed by a load if `then_load`: N.
std::optional<int64_t> offset_from_bp(Region expression, bool then_load) {
    constexpr uint8_t breg_rbp = 0x70 + bp_register;
    constexpr uint8_t deref = 0x06;
    ByteReader code(expression);
    if (code.read<uint8_t>() != breg_rbp) return std::nullopt;
    const int64_t offset = code.sleb();
    if (then_load && code.read<uint8_t>() != deref) return std::nullopt;
    if (code.failed() || !code.at_end()) return std::nullopt;
    return offset;
}

// GCC's frames that both realign the stack and have a variable size.
Rule reduce_realigned(const FrameRow& row) {
    const Location bp = row.registers[bp_register];
    const auto offset = offset_from_bp(row.expression(row.cfa), true);
    if (!offset || *offset >= 0 || *offset <= -int64_t{Rule::offset_limit} ||
        bp.kind != Kind::at_expression || offset_from_bp(row.expression(bp), false) != 0) {
        return Rule(Rule::Kind::general);
    }
    return Rule(Rule::Kind::realigned, -*offset);
}

Rule reduce_described(const FrameRow& row) {
    constexpr Rule general(Rule::Kind::general);
    const Location pc = row.registers[pc_register];
    if (row.is_signal_frame || pc.kind != Kind::at_offset || pc.value != -8 ||
        row.registers[sp_register].kind != Kind::unchanged) {
        return general;
    }
    if (row.cfa.kind == Kind::is_expression) return reduce_realigned(row);

    const Location bp = row.registers[bp_register];
    const auto offset = static_cast<uint32_t>(row.cfa.value);
    const uint32_t saved_bp = bp.kind == Kind::at_offset ? -static_cast<uint32_t>(bp.value) : 0;
    if ((saved_bp == 0 && bp.kind != Kind::unchanged) || saved_bp >= Rule::saved_bp_limit ||
        saved_bp % 8 != 0 || offset >= Rule::offset_limit) {
        return general;
    }
    if (row.cfa.base == bp_register) return Rule(Rule::Kind::from_bp, offset, saved_bp);
    // The walk relies on a `from_sp` frame holding both of its saved words.
    if (row.cfa.base == sp_register && offset >= 8 && saved_bp <= offset) {
        return Rule(Rule::Kind::from_sp, offset, saved_bp);
    }
    return general;
}

}  // namespace

Rule reduce(const FrameRow& row) {
    switch (row.kind) {
        case FrameRow::Kind::described:
            return reduce_described(row);
        case FrameRow::Kind::first:
            return Rule(Rule::Kind::first);
        case FrameRow::Kind::planted:
            return Rule(Rule::Kind::planted);
        default:
            return Rule(Rule::Kind::frame_pointer, 16, 16);
    }
}

void RuleCache::insert(uint64_t address, Rule rule) {
    auto* set = &entries_[set_of(address)];
    // Entries never move, or one could outrun `forget` in another thread. In a full set the ways
    // are replaced in turn.
    const uint64_t second = set[1].load(std::memory_order_relaxed);
    const uint32_t turn = insertions_.fetch_add(1, std::memory_order_relaxed);
    const bool first_is_free = set[0].load(std::memory_order_relaxed) == 0;
    const bool use_first = first_is_free || (second != 0 && turn % 2 == 0);
    set[use_first ? 0 : 1].store((address >> set_bits) << 32 | rule.bits(),
                                 std::memory_order_relaxed);
}

void RuleCache::forget(uint64_t start, uint64_t last) {
    for (size_t at = 0; at < entries_.size(); ++at) {
        const uint64_t tag = entries_[at].load(std::memory_order_relaxed) >> 32;
        const uint64_t address = tag << set_bits | ((at / 2 ^ tag) & set_mask);
        if (tag != 0 && address >= start && address <= last) {
            entries_[at].store(0, std::memory_order_relaxed);
        }
    }
}

}  // namespace sonde::unwind
