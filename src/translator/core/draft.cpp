#include "translator/core/draft.h"

#include <algorithm>

#include "translator/core/tool.h"
#include "translator/x86/decoder.h"

namespace sonde::translator {
namespace {

using enum Reg;

constexpr int most_peeked_instructions = 16;

// Those that compilers use least come first. rsi and rdi are left for operands that are out of
// reach. An impossible address in rbp would raise SIGBUS, and not the SIGSEGV that a tool expects.
constexpr std::array borrowable = {r11, r10, r9, r8, r15, r14, r13, r12, rbx};

// False, and no change, if too few are unused.
bool borrow_registers(Draft& draft, RegisterSet used, size_t count) {
    std::array spares{none, none};
    size_t found = 0;
    for (const Reg reg : borrowable) {
        if (found < count && (used & set_of(reg)) == 0) spares[found++] = reg;
    }
    if (found < count) return false;
    draft.spares = spares;
    draft.borrowed = set_of(spares[0]) | set_of(spares[1]);
    return true;
}

bool contains(const Region& region, uint64_t address) {
    return address >= region.start && address < region.end;
}

Flags peek_at_flags(const Region& region, uint64_t address, Variant variant) {
    if (!region.is_stable() || !contains(region, address)) return all_flags;
    if (tool().replaces(address, 0)) return 0;
    if (const Block* block = find_block(address, variant)) return block->live_flags;
    Flags live = 0;
    Flags undecided = all_flags;
    Instruction instruction;
    for (int i = 0; i < most_peeked_instructions && undecided != 0; ++i) {
        if (!contains(region, address) || !decode(address, region.end, instruction)) break;
        const bool is_direct = instruction.flow == Flow::jump || instruction.flow == Flow::call;
        if (!is_direct && instruction.flow != Flow::plain) break;
        live |= instruction.flags_read & undecided;
        undecided &= ~(instruction.flags_read | instruction.flags_replaced);
        address = is_direct ? instruction.target : instruction.end();
    }
    return live | undecided;
}

// Turns a call or jump to a linkage table's stub into the indirect one that the stub makes.
void absorb_stub(const Region& caller, Instruction& transfer) {
    // The table can be in another segment of the file.
    const Region* table = find_region(transfer.target);
    if (table == nullptr || !table->is_stable() || table->inode != caller.inode ||
        !find_function(transfer.target).is_stub) {
        return;
    }
    Instruction jump;
    if (!decode(transfer.target, table->end, jump)) return;
    const bool has_landing =
        jump.flow == Flow::plain && jump.decoded.mnemonic == ZYDIS_MNEMONIC_ENDBR64;
    if (has_landing && !decode(jump.end(), table->end, jump)) return;
    if (jump.flow != Flow::indirect_jump) return;
    decode_operands(jump);
    if (jump.target_register != none || !jump.operand.is_fixed()) return;
    decode_operands(transfer);
    transfer.flow = transfer.flow == Flow::call ? Flow::indirect_call : Flow::indirect_jump;
    transfer.target_register = none;
    transfer.operand = jump.operand;
    transfer.accesses[transfer.access_count++] = jump.accesses[0];
    transfer.stub_instructions = has_landing ? 2 : 1;
    transfer.stub_jump = jump.address;
}

// In code that can change, a store may change the next instruction.
bool ends_volatile_block(Instruction& instruction) {
    if (instruction.flow != Flow::plain) return true;
    decode_operands(instruction);
    return std::ranges::any_of(instruction.all_accesses(), [](const Access& access) {
        return access.writes && access.address.base != rsp;
    });
}

bool ends_block(Draft& draft, Instruction& instruction) {
    if (draft.is_volatile) return ends_volatile_block(instruction);
    return instruction.flow != Flow::plain && instruction.flow != Flow::branch &&
           instruction.flow != Flow::counted_branch;
}

// Where an exit costs only a jump, it is better than a second copy of what follows.
bool joins_block(const Draft& draft, const Instruction& instruction) {
    return !tool().traits.watches_exits && draft.variant == draft.next_variant &&
           instruction.flow == Flow::branch &&
           find_block(instruction.end(), draft.variant) != nullptr;
}

// An instruction that lies in two regions is a block by itself, and checks its own bytes.
bool decode_first(const Region& region, uint64_t address, Draft& draft) {
    if (decode(address, region.end, draft.instructions[0])) return true;
    const Region* next = find_region(region.end);
    draft.is_volatile = true;
    return next != nullptr && next->is_executable() &&
           decode(address, next->end, draft.instructions[0]);
}

void find_live_flags(const Region& region, Draft& draft) {
    const auto peek = [&](uint64_t address) {
        return draft.is_volatile ? all_flags : peek_at_flags(region, address, draft.next_variant);
    };
    for (uint32_t index = draft.count; index-- > 0;) {
        const Instruction& instruction = draft.instructions[index];
        LiveFlags& live = draft.live[index] = {};
        const Flow flow = instruction.flow;
        const bool branches = flow == Flow::branch || flow == Flow::counted_branch;
        if (flow == Flow::plain || branches) {
            live.at_next =
                index + 1 < draft.count ? draft.live[index + 1].before : peek(draft.end());
        } else if (flow != Flow::jump && flow != Flow::call) {
            live.at_next = live.at_target = all_flags;
        }
        if (branches || flow == Flow::jump || flow == Flow::call) {
            live.at_target = peek(instruction.target);
        }
        const Flags replaced = flow == Flow::plain ? instruction.flags_replaced : 0;
        live.before = ((live.at_next | live.at_target) & ~replaced) | instruction.flags_read;
    }
}

}  // namespace

Flags live_flags_at(uint64_t address, Variant variant) {
    const Region* region = find_region(address);
    return region == nullptr ? all_flags : peek_at_flags(*region, address, variant);
}

bool draft_block(uint64_t address, Variant variant, Draft& draft) {
    const Region* region = find_region(address);
    if (region == nullptr || !region->is_executable()) return false;
    draft.count = 0;
    draft.variant = variant;
    draft.next_variant = tool().traits.has_contexts ? variant : 0;
    draft.function = find_function(address);
    draft.is_volatile = region->is_volatile();
    draft.borrowed = draft.used = draft.written = 0;
    draft.spares = {none, none};
    draft.is_replaced = tool().replaces(address, variant);
    if (draft.is_replaced) {
        draft.is_volatile = false;
        make_return(address, draft.instructions[0]);
    } else if (!decode_first(*region, address, draft)) {
        return false;
    }

    const size_t borrowed_count = tool().traits.borrowed_registers;
    const uint64_t limit = std::min(region->end, draft.function.limit);
    for (;;) {
        Instruction& instruction = draft.instructions[draft.count];
        if (borrowed_count > 0) {
            decode_operands(instruction);
            if (!borrow_registers(draft, draft.used | instruction.registers, borrowed_count)) break;
            draft.used |= instruction.registers;
            draft.written |= instruction.written_registers;
        }
        ++draft.count;
        if (instruction.flow == Flow::call || instruction.flow == Flow::jump) {
            absorb_stub(*region, instruction);
        }
        if (ends_block(draft, instruction) || joins_block(draft, instruction) ||
            draft.count == most_block_instructions || instruction.end() >= limit ||
            (draft.function.entry == 0 && tool().replaces(instruction.end(), 0)) ||
            !decode(instruction.end(), region->end, draft.instructions[draft.count])) {
            break;
        }
    }
    find_live_flags(*region, draft);
    return true;
}

}  // namespace sonde::translator
