#include "translator/count/cache_checks.h"

#include <algorithm>

#include "translator/count/cache_model.h"
#include "translator/count/slow_path.h"

namespace sonde::translator {
namespace {

// The helper's argument has the counter, the size and the kind.
constexpr int size_shift = 23;
constexpr int kind_shift = 30;
constexpr uint32_t largest_access = 64;

uint32_t widest_access;
Code helper;
uint32_t first_unchecked;  // Of the block's instructions.

void help_access(Thread& thread, uint32_t argument) {
    simulate_access(thread, AccessKind{static_cast<uint8_t>(argument >> kind_shift)},
                    counting_of(thread).address, argument >> size_shift & (2 * largest_access - 1),
                    argument & no_counter);
}

class CheckWriter {
public:
    CheckWriter(Draft& draft, uint32_t index, BlockCounters& counters, FlagGuard& guard)
        : draft_(draft), index_(index), counters_(counters), guard_(guard) {}

    // A line is not fetched again for the instruction after one that ended in it.
    void check_fetch() {
        const Instruction& instruction = draft_.instructions[index_];
        const uint64_t first = instruction_cache.line_of(
            instruction.address + (index_ == 0 ? 0 : instruction_cache.line_bytes() - 1));
        const uint64_t end = instruction_cache.line_of(instruction.end() - 1);
        if (first > end) return;
        guard_.protect();
        if (index_ == 0) cache.hot.add(clock_slot, clock_step);
        check_lines(instruction_cache, first, end);
        write_miss(AccessKind::fetch, {Reg::none, static_cast<int64_t>(instruction.address)},
                   instruction.size);
    }

    void check_access(const Access& access) {
        const uint32_t size = std::min<uint32_t>(access.size, widest_access);
        const Mem& address = access.address;
        guard_.protect();
        if (address.is_fixed()) {
            const auto start = static_cast<uint64_t>(address.offset);
            check_lines(data_cache, data_cache.line_of(start),
                        data_cache.line_of(start + size - 1));
        } else {
            check_computed(address, size);
        }
        write_miss(access.reads ? AccessKind::read : AccessKind::write, address, size);
    }

private:
    static constexpr Mem clock_slot = counting_slot(offsetof(Counting, cache_clock));

    void write_time(const Mem& listed_place) {
        const auto [time, place] = draft_.spares;
        cache.hot.mov(place, listed_place);
        cache.hot.mov(time, clock_slot);
        cache.hot.add(time, static_cast<int32_t>(8 * index_ + ++use_count_));
        cache.hot.mov(local(origin_offset, place), time);
    }

    // Half of the address is compared, so two lines a multiple of 4 GB apart count as one here.
    void check_lines(const FirstLevel& level, uint64_t first, uint64_t end) {
        for (uint64_t line = first;; line = end) {
            cache.hot.cmp(local(level.entry_of(line)), static_cast<int32_t>(line), Width::half);
            cache.hot.jump_if(Condition::not_equal, cache.cold.here());
            write_time(local(level.entry_of(line) + offsetof(Listing, time)));
            if (line == end) return;
        }
    }

    void check_computed(const Mem& address, uint32_t size) {
        Assembler& code = cache.hot;
        const auto [within, entry] = draft_.spares;
        code.lea(within, address);
        code.mov(entry, within);
        code.shr(entry, data_cache.index_shift());
        code.bit_and(entry, static_cast<int32_t>(data_cache.index_mask), Width::half);
        code.sub(within, local(data_cache.index + offsetof(Listing, line), entry));
        code.cmp(within, static_cast<int32_t>(data_cache.line_bytes() - size));
        code.jump_if(Condition::above, cache.cold.here());
        write_time(local(data_cache.index + offsetof(Listing, time), entry));
    }

    void write_miss(AccessKind kind, const Mem& address, uint32_t size) {
        Assembler& code = cache.cold;
        if (address.is_fixed()) {
            code.mov(draft_.spares[0], static_cast<uint64_t>(address.offset));
        } else {
            code.lea(draft_.spares[0], address);
        }
        code.mov(counting_slot(offsetof(Counting, address)), draft_.spares[0]);
        write_slow_path(draft_.spares[0], helper,
                        add_miss_counters(counters_, index_, kind) | size << size_shift |
                            static_cast<uint32_t>(kind) << kind_shift);
    }

    Draft& draft_;
    uint32_t index_;
    BlockCounters& counters_;
    FlagGuard& guard_;
    uint32_t use_count_ = 0;
};

// -1 for one that pushes a word and touches nothing else, 1 for one that pops, or 0.
int stack_direction(const Instruction& instruction) {
    const ZydisMnemonic mnemonic = instruction.decoded.mnemonic;
    if (instruction.access_count != 1 || instruction.accesses[0].size != 8) return 0;
    if (mnemonic == ZYDIS_MNEMONIC_PUSH || mnemonic == ZYDIS_MNEMONIC_CALL) return -1;
    const bool pops = mnemonic == ZYDIS_MNEMONIC_POP && instruction.target_register != Reg::rsp;
    return pops || mnemonic == ZYDIS_MNEMONIC_RET ? 1 : 0;
}

// Pushes or pops in a row touch no line but those of the first and the last, if these two are
// within a line's length. A miss then counts for the last, and the caches end up the same.
bool is_inside_run(const Draft& draft, uint32_t index) {
    const int direction = stack_direction(draft.instructions[index]);
    if (direction == 0) return false;
    const auto count_neighbours = [&](int step) {
        uint32_t count = 0;
        for (uint32_t other = index + step; other < draft.count; other += step) {
            const Instruction& instruction = draft.instructions[other];
            if (stack_direction(instruction) == direction) {
                ++count;
            } else if (instruction.access_count != 0 || instruction.flow != Flow::plain ||
                       (instruction.registers & set_of(Reg::rsp)) != 0) {
                break;
            }
        }
        return count;
    };
    return count_neighbours(-1) % (data_cache.line_bytes() / 8) != 0 && count_neighbours(1) != 0;
}

// Whether its addresses are already known where those registers are yet to be written.
bool can_check_early(const Instruction& instruction, RegisterSet written) {
    return std::ranges::none_of(instruction.all_accesses(), [&](const Access& access) {
        return (written & (set_of(access.address.base) | set_of(access.address.index))) != 0;
    });
}

// What it adds to rsp, or 0 if that is not known.
int64_t known_stack_move(const Instruction& instruction) {
    const ZydisDecodedInstruction& decoded = instruction.decoded;
    const bool adds_constant =
        decoded.mnemonic == ZYDIS_MNEMONIC_ADD && decoded.raw.imm[0].size != 0 &&
        instruction.target_register == Reg::rsp && decoded.operand_width == 64;
    if (adds_constant)
        return static_cast<int16_t>(decoded.raw.imm[0].value.s) == decoded.raw.imm[0].value.s
                   ? decoded.raw.imm[0].value.s
                   : 0;
    return 8 * stack_direction(instruction);
}

// rsp is yet to move by `stack_move` before the instruction runs.
void check_instruction(Draft& draft, uint32_t index, int64_t stack_move, BlockCounters& counters,
                       FlagGuard& guard) {
    const Instruction& instruction = draft.instructions[index];
    CheckWriter writer(draft, index, counters, guard);
    writer.check_fetch();
    if (instruction.is_repeated || is_inside_run(draft, index)) return;
    for (Access access : instruction.all_accesses()) {
        if (access.address.base == Reg::rsp) access.address.offset += stack_move;
        writer.check_access(access);
    }
}

}  // namespace

void start_cache_checks(Assembler& code) {
    widest_access = std::min(
        {largest_access, settings.i1.line_bytes, settings.d1.line_bytes, settings.ll.line_bytes});
    helper = write_helper_routine(code, help_access);
}

// Saving the flags costs more than a check. So the checks of the instructions that follow, up to a
// branch, are made here too if the flags would be live there.
void write_cache_checks(Draft& draft, uint32_t index, BlockCounters& counters) {
    if (index != 0 && index < first_unchecked) return;
    FlagGuard guard(draft, draft.live[index].before);
    int64_t stack_move = 0;
    RegisterSet written = 0;
    for (first_unchecked = index;;) {
        const Instruction& instruction = draft.instructions[first_unchecked];
        check_instruction(draft, first_unchecked++, stack_move, counters, guard);
        const int64_t move = known_stack_move(instruction);
        stack_move += move;
        written |= instruction.written_registers & ~(move != 0 ? set_of(Reg::rsp) : 0);
        if (instruction.flow != Flow::plain || instruction.is_repeated ||
            first_unchecked == draft.count || draft.live[first_unchecked].before == 0 ||
            !can_check_early(draft.instructions[first_unchecked], written)) {
            return;
        }
    }
}

}  // namespace sonde::translator
