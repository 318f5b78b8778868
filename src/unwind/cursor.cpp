#include "unwind/cursor.h"

#include "unwind/expression.h"

namespace sonde::unwind {
namespace {

using Kind = Location::Kind;

// `cfa` is empty while the CFA itself is being found.
std::optional<uint64_t> recover(Location location, const FrameRow& row, std::optional<uint64_t> cfa,
                                const Registers& registers, Memory& memory) {
    switch (location.kind) {
        case Kind::at_offset:
            return memory.read(cfa.value_or(0) + location.value);
        case Kind::is_offset:
            return cfa.value_or(0) + location.value;
        case Kind::in_register: {
            const auto base = registers.get(location.base);
            return base ? std::optional(*base + location.value) : std::nullopt;
        }
        case Kind::is_expression:
            return evaluate(row.expression(location), cfa, registers, memory);
        case Kind::at_expression: {
            const auto address = evaluate(row.expression(location), cfa, registers, memory);
            return address ? memory.read(*address) : std::nullopt;
        }
        default:
            return std::nullopt;
    }
}

}  // namespace

Step Cursor::step(const FrameRow& row, Memory& memory) {
    const bool is_undescribed = row.kind == FrameRow::Kind::undescribed;
    Step result = Step::end;
    if (row.kind == FrameRow::Kind::described) result = follow_row(row, memory);
    if (is_undescribed) result = follow_frame_pointer(memory);
    came_by_frame_pointer_ = is_undescribed;
    return result;
}

Step Cursor::follow_row(const FrameRow& row, Memory& memory) {
    const auto cfa = recover(row.cfa, row, std::nullopt, registers_, memory);
    if (!cfa || row.registers[pc_register].kind == Kind::unchanged) return Step::cut;
    Registers caller = registers_;
    caller.set(sp_register, cfa);
    for (unsigned number = 0; number < register_count; ++number) {
        const Location location = row.registers[number];
        if (location.kind == Kind::unchanged) continue;
        const auto value = recover(location, row, cfa, registers_, memory);
        // Within an epilogue, rows still place a popped register on the stack, below rsp, where a
        // sample's copy does not reach.
        const bool was_popped = !value && number != pc_register &&
                                location.kind == Kind::at_offset && *cfa + location.value < sp();
        if (!was_popped) caller.set(number, value);
    }
    return move_to(caller, row.is_signal_frame);
}

Step Cursor::follow_frame_pointer(Memory& memory) {
    const auto frame = registers_.get(bp_register);
    // The ABI ends a chain of frame pointers with 0. Outside a chain, 0 is just a number.
    if (frame == 0U && came_by_frame_pointer_) return Step::end;
    if (!frame || *frame < sp() || *frame % 8 != 0) return Step::cut;
    Registers caller;
    caller.set(bp_register, memory.read(*frame));
    caller.set(pc_register, memory.read(*frame + 8));
    caller.set(sp_register, *frame + 16);
    if (caller.pc() == 0) return Step::cut;
    return move_to(caller, false);
}

Step Cursor::move_to(const Registers& caller, bool through_signal) {
    if (!caller.get(pc_register) || !caller.get(sp_register)) return Step::cut;
    if (caller.pc() == 0 && !through_signal) return Step::end;
    // Only a signal may change stacks. vfork holds its return address in a register, so the
    // innermost frame may be empty.
    const bool rises = caller.sp() > sp() || (was_interrupted_ && caller.sp() == sp());
    if (!is_code_address(caller.pc()) || !(rises || through_signal)) return Step::cut;
    // A signal stack that has overflowed can lead back to itself.
    constexpr int most_signal_frames = 64;
    if (through_signal && ++signal_frames_ > most_signal_frames) return Step::cut;
    registers_ = caller;
    was_interrupted_ = through_signal;
    return Step::caller;
}

}  // namespace sonde::unwind
