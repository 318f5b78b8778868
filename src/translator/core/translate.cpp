// Turns a draft into code. The program's instructions are copied, and only its transfers change:
//
//     mov rsp, gs:[slot]     the entry for calls, returns and the dispatcher
//     ...                    the instructions, each after the tool's part
//     jcc side               a branch that is taken leaves the block
//     ...
//     (tool)  jmp link       the last exit
//   side:
//     (tool)  jmp link
#include "translator/core/translate.h"

#include <algorithm>

#include "translator/core/operands.h"
#include "translator/core/routines.h"
#include "translator/core/tool.h"
#include "translator/x86/decoder.h"

namespace sonde::translator {
namespace {

using enum Reg;
using Then = BlockExit::Then;

constexpr size_t most_block_bytes = 64 << 10;

void exchange(Assembler& code, RegisterSet stored, RegisterSet loaded) {
    for_each_register(stored, [&](Reg reg) { code.mov(slot::of(reg), reg); });
    for_each_register(loaded, [&](Reg reg) { code.mov(reg, slot::of(reg)); });
}

// From and to the use of registers that holds between blocks.
void take_registers(Assembler& code, const Draft& draft) {
    exchange(code, draft.borrowed & ~parked_registers, draft.used & parked_registers);
}

void give_registers_back(Assembler& code, const Draft& draft) {
    exchange(code, draft.written & parked_registers, draft.borrowed & ~parked_registers);
}

class BlockWriter {
public:
    BlockWriter(Draft& draft, Block& block) : draft_(draft), block_(block) {}

    void write() {
        if (draft_.is_volatile) write_source_check();
        take_registers(code_, draft_);
        block_.note = tool().begin_block(draft_);
        bool goes_on = true;
        for (uint32_t index = 0; index < draft_.count; ++index) {
            Place& place = add_place();
            place.size = draft_.instructions[index].size;
            place.is_repeated = draft_.instructions[index].is_repeated;
            place.start = offset();
            place.note = tool().before_instruction(draft_, index);
            place.body = offset();
            goes_on = write_instruction(index, place);
        }
        block_.body_end = offset();
        if (goes_on) write_direct_exit(draft_.count - 1, false);
        for (const SideExit& side : std::span(sides_.data(), side_count_)) {
            code_.bind(side.jump);
            write_taken_branch(side.instruction);
        }
        tool().end_block(draft_);
    }

private:
    struct SideExit {
        Jump jump;
        uint32_t instruction;
    };

    uint16_t offset() const { return code_.here() - code_of(block_); }

    // Leaves for the dispatcher if the bytes are no longer those that were translated. Code that
    // replaces other code is trusted not to read flags that the old code overwrote unread.
    void write_source_check() {
        std::array<uint8_t, most_block_instructions * 16> source;
        uint8_t* end = source.data();
        for (const Instruction& instruction : draft_.all_instructions()) {
            end = std::copy_n(instruction.bytes.data(), instruction.size, end);
        }
        const bool keeps_flags = draft_.live[0].before != 0;
        const Code stale = add_exit(LinkKind::stale_block, draft_.address(), index_of(block_));
        const auto restore = [&](Assembler& code) {
            if (keeps_flags) {
                code.mov(rax, slot::short_flags, Width::half);
                code.flags_from_ax();
            }
            code.mov(rax, slot::of(rax));
        };
        const Code changed = cache.cold.here();
        restore(cache.cold);
        cache.cold.jmp(stale);

        code_.mov(slot::of(rax), rax);
        if (keeps_flags) {
            code_.flags_to_ax();
            code_.mov(slot::short_flags, rax, Width::half);
        }
        code_.mov(rax, draft_.address());
        // The loads are aligned, since the program may have turned the alignment check on.
        const int64_t size = end - source.data();
        for (int64_t position = 0, step = 0; position < size; position += step) {
            step = (draft_.address() + position) % 4 == 0 && position + 4 <= size ? 4 : 1;
            int32_t expected = 0;
            std::memcpy(&expected, &source[position], step);
            code_.cmp(at(rax, position), expected, step == 4 ? Width::half : Width::byte);
            code_.jump_if(Condition::not_equal, changed);
        }
        restore(code_);
    }

    // Returns whether the next instruction can follow.
    bool write_instruction(uint32_t index, Place& place) {
        Instruction& instruction = draft_.instructions[index];
        switch (instruction.flow) {
            case Flow::plain:
            case Flow::fault:
                if (!can_copy(instruction)) break;
                place.scratch = write_copy(code_, instruction, block_.borrowed);
                tool().after_instruction(draft_, index);
                return true;
            case Flow::invalid:
                code_.ud2();
                return true;
            case Flow::branch:
            case Flow::counted_branch:
                write_branch(index);
                return true;
            case Flow::transaction:
                code_.mov(rax, 0);  // It aborts at once, and for no reason that a retry would cure.
                [[fallthrough]];
            case Flow::jump:
                write_direct_exit(index, true);
                return false;
            case Flow::call:
                write_call(index);
                return false;
            case Flow::indirect_jump:
            case Flow::indirect_call:
                place.scratch = rax;
                write_indirect(index);
                return false;
            case Flow::function_return:
                if (tool().traits.has_contexts) place.scratch = rcx;
                tool().traits.has_contexts ? write_return(index) : write_return_in_line(index);
                return false;
            case Flow::system_call:
                write_exit_for(LinkKind::system_call, index);
                return false;
            case Flow::request:
                write_exit_for(LinkKind::request, index);
                return false;
            case Flow::unsupported:
                break;
        }
        code_.jmp(add_exit(LinkKind::unsupported, instruction.address, instruction.size));
        return true;
    }

    uint32_t leave(const BlockExit& exit) {
        const uint32_t carried = tool().leave_block(draft_, exit);
        give_registers_back(code_, draft_);
        return carried;
    }

    void write_exit_for(LinkKind kind, uint32_t index) {
        const Instruction& instruction = draft_.instructions[index];
        leave({index, false, true, Then::link});
        code_.jmp(add_exit(kind, instruction.end(), instruction.decoded.mnemonic));
    }

    Transfer transfer_of(uint32_t index, bool is_call, bool is_indirect) const {
        const uint64_t end = draft_.instructions[index].end();
        const bool has_push =
            draft_.function.is_stub &&
            std::any_of(&draft_.instructions[0], &draft_.instructions[index],
                        [](auto& other) { return other.decoded.mnemonic == ZYDIS_MNEMONIC_PUSH; });
        return {end - 1, is_call ? end : 0, draft_.function, is_indirect, has_push && is_indirect};
    }

    void write_direct_exit(uint32_t index, bool is_jump, bool is_call = false) {
        const Instruction& instruction = draft_.instructions[index];
        const Edge edge = classify(transfer_of(index, is_call, false),
                                   is_jump ? instruction.target : instruction.end());
        const LiveFlags& live = draft_.live[index];
        const bool keeps_flags = (is_jump ? live.at_target : live.at_next) != 0;
        const Then then = edge.kind == Edge::Kind::within ? Then::link : Then::entrance;
        write_edge(edge, draft_.next_variant, leave({index, is_jump, keeps_flags, then}),
                   keeps_flags);
    }

    void write_taken_branch(uint32_t index) {
        tool().after_branch(draft_, index, true);
        write_direct_exit(index, true);
    }

    // Whether nothing has to be done between the branch and its target.
    bool can_link_branch(uint32_t index) const {
        return !tool().traits.watches_exits && draft_.borrowed == parked_registers &&
               classify(transfer_of(index, false, false), draft_.instructions[index].target).kind !=
                   Edge::Kind::leap;
    }

    void write_branch(uint32_t index) {
        const Instruction& instruction = draft_.instructions[index];
        const Condition condition{static_cast<uint8_t>(instruction.decoded.opcode & 15)};
        if (instruction.flow == Flow::counted_branch) {
            code_.copy(instruction.bytes.data(), instruction.size - 1);
            const Code taken = code_.here();
            code_.skip(1);
            const Code not_taken = code_.jump_near();
            code_.bind_near(taken);
            sides_[side_count_++] = {code_.jmp(), index};
            code_.bind_near(not_taken);
        } else if (can_link_branch(index)) {
            code_.align_jump(6);
            add_link(code_.jump_if(condition), LinkKind::direct, instruction.target,
                     draft_.next_variant);
        } else if (instruction.target <= instruction.address) {
            // It is probably a loop's, so its exit comes first.
            const Jump not_taken = code_.jump_if(opposite(condition));
            write_taken_branch(index);
            code_.bind(not_taken);
        } else {
            sides_[side_count_++] = {code_.jump_if(condition), index};
        }
        tool().after_branch(draft_, index, false);
    }

    void push_return_address(uint64_t address) {
        if (fits_32_bits(static_cast<int64_t>(address))) {
            code_.push(static_cast<int32_t>(address));
        } else if (!tool().traits.has_contexts) {
            code_.mov(draft_.spares[1], address);
            code_.push(draft_.spares[1]);
        } else {
            code_.push(add_literal(address));
        }
    }

    void write_call(uint32_t index) {
        const Instruction& instruction = draft_.instructions[index];
        push_return_address(instruction.end());
        // A call of the next instruction is a way to read rip, unless a function starts there.
        write_direct_exit(
            index, true,
            instruction.target != instruction.end() || instruction.target == draft_.function.limit);
    }

    void write_indirect(uint32_t index) {
        Instruction& instruction = draft_.instructions[index];
        const bool is_call = instruction.flow == Flow::indirect_call;
        code_.mov(slot::of(rax), rax);
        write_target_load(code_, instruction);
        if (is_call) push_return_address(instruction.end());
        code_.mov(slot::pc, rax);
        code_.flags_to_ax();
        code_.mov(slot::short_flags, rax, Width::half);
        tool().after_indirect_transfer(draft_, index);
        leave({index, true, false, Then::link});
        write_site(transfer_of(index, is_call, true), draft_.next_variant);
    }

    void pop_return_address(uint32_t index, Reg reg) {
        code_.pop(reg);
        const auto popped =
            static_cast<uint16_t>(draft_.instructions[index].decoded.raw.imm[0].value.u);
        if (popped != 0) code_.lea(rsp, at(rsp, popped));
    }

    // See `write_call_in_line`.
    void write_return_in_line(uint32_t index) {
        const Reg address = draft_.spares[0];
        pop_return_address(index, address);
        tool().leave_block(draft_, {index, true, true, Then::return_routine});
        exchange(code_, draft_.written & parked_registers, 0);
        if (address != r11) code_.mov(r11, address);
        exchange(code_, 0, draft_.borrowed & ~parked_registers);
        code_.mov(r10, rsp);
        code_.mov(rsp, slot::top);
        code_.lea(rsp, at(rsp, offsetof(Frame, continuation)));
        code_.ret();
    }

    void write_return(uint32_t index) {
        code_.mov(slot::of(rcx), rcx);
        pop_return_address(index, rcx);
        leave({index, true, true, Then::return_routine});
        code_.jmp(tool().return_routine(draft_.variant));
    }

    Draft& draft_;
    Block& block_;
    Assembler& code_ = cache.hot;
    std::array<SideExit, most_block_instructions> sides_;
    uint32_t side_count_ = 0;
};

}  // namespace

void write_detour(Assembler& code, const Draft& draft, uint32_t index, Variant variant) {
    give_registers_back(code, draft);
    code.align_jump();
    add_link(code.jmp(), LinkKind::direct, draft.instructions[index].address, variant);
}

void write_service_call(Assembler& code, const Draft& draft, Code routine, uint64_t argument) {
    give_registers_back(code, draft);
    code.mov(r11, argument);
    code.mov(r10, rsp);
    code.mov(rsp, slot::own_stack);
    code.call(routine);
    code.mov(rsp, r10);
    take_registers(code, draft);
}

Block* translate(uint64_t address, Variant variant) {
    static constinit Draft draft{};
    if (!has_room(most_block_bytes) || !tool().has_room_for_block()) flush_cache();
    const DecoderScope scope;
    if (!draft_block(address, variant, draft)) return nullptr;
    Block& block = add_block(
        {.address = address,
         .size = static_cast<uint16_t>(draft.end() - address),
         .live_flags = draft.is_volatile ? all_flags : draft.live[0].before,
         .instruction_count = static_cast<uint8_t>(draft.count),
         .variant = variant,
         .borrowed = static_cast<RegisterSet>(draft.borrowed | (parked_registers & ~draft.used))});
    BlockWriter(draft, block).write();
    return &block;
}

}  // namespace sonde::translator
