#include "translator/check/code/stack_marks.h"

#include <algorithm>

#include "translator/check/code/frames.h"
#include "translator/check/shadow/hints.h"
#include "translator/check/shadow/values.h"
#include "translator/check/stacks.h"
#include "translator/core/routines.h"
#include "translator/core/translate.h"

namespace sonde::translator {
namespace {

using enum Reg;

constexpr int32_t bytes_per_store = 64;  // That one word of hints covers.
constexpr int32_t most_hinted_in_line = 1024;
constexpr int32_t most_released_in_line = 4 * bytes_per_store - 8;
constexpr int32_t most_unrolled = 192;
constexpr int32_t most_looped = 1024;
constexpr int64_t largest_frame = 64 << 20;  // A move that is longer goes to another stack.

Code move_routine;
Code frame_routine;

// What a move of rsp is, if it goes down.
enum class Move : uint8_t {
    unknown,  // It may go to another stack.
    allocation,
    marked,  // An allocation whose size was known, and which is undefined already.
    filled,  // By ENTER.
};

// What the two routines are told. It lies in the code cache.
struct StackNote {
    uint64_t address;
    FrameRange range;
    Move move;
    wire::StackNumber stack;
};

OriginTag origin_of(StackNote& note) {
    if (checking.tracks_origins && note.stack == 0) note.stack = stack_of_one(note.address);
    return tag_of({wire::Origin::Kind::stack, note.stack});
}

// The old rsp less the new one is in Thread::scratch.
void follow_move(Thread& thread, uint64_t argument) {
    StackNote& note = *reinterpret_cast<StackNote*>(argument);
    const auto growth = static_cast<int64_t>(thread.scratch);
    const uint64_t edge = thread[rsp] - red_zone_bytes;
    const wire::AddressRange& own = checking_of(thread).stack;
    const bool stays_on_own =
        std::min(edge, edge + growth) >= own.start && std::max(edge, edge + growth) < own.end;
    if (std::abs(growth) > largest_frame || (note.move == Move::unknown && !stays_on_own)) return;
    if (growth < 0) return set_hints(edge + growth, -growth);
    if (note.move == Move::unknown && growth > most_hinted_in_line) return;
    clear_hints(edge - 8, growth + 16);
    if (note.move == Move::allocation) {
        undefine(thread[rsp] + note.range.start, growth, origin_of(note));
    } else if (note.move == Move::filled) {
        reset_values(thread[rsp], growth);
    }
}

void undefine_frame(Thread& thread, uint64_t argument) {
    StackNote& note = *reinterpret_cast<StackNote*>(argument);
    undefine(thread[rsp] + note.range.start, note.range.size, origin_of(note));
}

uint64_t add_note(const Draft& draft, FrameRange range, Move move) {
    cache.cold.align(alignof(StackNote));
    const Code place = cache.cold.here();
    cache.cold.data(
        StackNote{draft.function.entry != 0 ? draft.function.entry : draft.address(), range, move});
    return address_of(place);
}

bool is_followed_late(const Instruction& instruction) {
    const std::optional<int32_t> change = stack_change_of(instruction);
    return instruction.flow == Flow::plain && (!change || std::abs(*change) > most_hinted_in_line);
}

// A call's own word is left to the callee's first instructions.
int32_t hinted_change(const Instruction& instruction) {
    const bool is_call = instruction.flow == Flow::call || instruction.flow == Flow::indirect_call;
    return is_call || is_followed_late(instruction) ? 0 : stack_change_of(instruction).value_or(0);
}

// The sum of the changes with that sign from `index` on, in that direction, up to a branch.
int32_t sum_changes(const Draft& draft, uint32_t index, int direction, int sign) {
    int32_t sum = 0;
    for (; index < draft.count; index += direction) {
        const Instruction& instruction = draft.instructions[index];
        const int32_t change = hinted_change(instruction);
        const bool ends_run =
            instruction.flow != Flow::plain && instruction.flow != Flow::function_return;
        if (ends_run || change * sign < 0 || is_followed_late(instruction)) break;
        sum += change;
    }
    return sum;
}

void write_hint_stores(Checkpoint& point, int32_t first_byte, int32_t count, int32_t value) {
    Assembler& code = point.code();
    const Reg spare = point.spare();
    if (point.spares_flags()) {
        code.rorx(spare, rsp, 3);
    } else {
        code.mov(spare, rsp);
        code.shr(spare, 3);
    }
    for (int64_t i = 0; i < count; ++i) {
        code.mov(at(spare, static_cast<int64_t>(hints_start) + (first_byte >> 3) + 8 * i), value);
    }
}

// Whole words are stored. Those that set hints reach too far down, and those that clear them too
// far up, where either does no harm.
void write_hints(Checkpoint& point, const Draft& draft, uint32_t index) {
    const int32_t change = hinted_change(draft.instructions[index]);
    if (change < 0 && sum_changes(draft, index - 1, -1, -1) == 0) {
        const int32_t growth =
            std::min(-sum_changes(draft, index, 1, -1), 2 * most_hinted_in_line) + 8;
        write_hint_stores(point, -red_zone - growth,
                          (growth + 8 + bytes_per_store - 1) / bytes_per_store, 0);
    } else if (change > 0 && (draft.instructions[index].flow != Flow::plain ||
                              sum_changes(draft, index + 1, 1, 1) == 0)) {
        const int32_t released =
            std::min(sum_changes(draft, index, -1, 1), 2 * most_hinted_in_line);
        const int32_t count = (released + bytes_per_store - 1) / bytes_per_store;
        if (released > 16)
            write_hint_stores(point, change - red_zone - count * bytes_per_store, count, -1);
    }
}

void write_undefining(Checkpoint& point, ShadowPointer& pointer, const Draft& draft,
                      FrameRange range) {
    Assembler& code = point.code();
    if (checking.tracks_origins || range.size > most_looped || range.size % 8 != 0 ||
        point.daring() == Daring::none) {
        point.restore_flags();
        pointer.forget();
        return write_service_call(code, draft, frame_routine,
                                  add_note(draft, range, Move::allocation));
    }
    const Reg spare = point.spare();
    if (range.size > most_unrolled) point.free_flags();
    const Mem values = pointer.locate(point, at(rsp, range.start));
    const int32_t looped = range.size > most_unrolled ? range.size & ~63 : 0;
    if (looped != 0) {
        code.mov(spare, looped);
        const Code again = code.here();
        for (int64_t i = 1; i <= 8; ++i)
            code.mov(Mem{values.base, values.offset - 8 * i, spare}, -1);
        code.sub(spare, 64);
        code.jump_if(Condition::not_equal, again);
    }
    const bool uses_register = range.size - looped > 16;
    if (uses_register) code.mov(spare, UINT64_MAX);
    for (int32_t done = looped; done < range.size; done += 8) {
        const Mem word = at(values.base, values.offset + done);
        uses_register ? code.mov(word, spare) : code.mov(word, -1);
    }
}

}  // namespace

void start_stack_marks(Assembler& code) {
    move_routine = write_service_routine(code, follow_move);
    frame_routine = write_service_routine(code, undefine_frame);
}

void write_entry_marks(Checkpoint& point, ShadowPointer& pointer, const Draft& draft) {
    const FrameRange range = tracks_definedness() ? undefined_at_entry(draft) : FrameRange();
    if (range.size == 0) return;
    // Tests follow, and would be wrong to find the flags unsaved after a fault here.
    point.free_flags();
    write_undefining(point, pointer, draft, range);
}

void write_stack_marks(Checkpoint& point, ShadowPointer& pointer, const Draft& draft,
                       uint32_t index) {
    const Instruction& instruction = draft.instructions[index];
    if (tracks_definedness()) {
        const FrameRange range = range_to_undefine(draft, index);
        if (range.size != 0 && range.size <= largest_frame)
            write_undefining(point, pointer, draft, range);
    }
    if (point.daring() != Daring::none) write_hints(point, draft, index);
    point.restore_flags();
    if (!is_followed_late(instruction)) return;
    point.code().mov(point.kept(), rsp);
    pointer.forget();
}

void write_late_stack_marks(const Draft& draft, uint32_t index) {
    const Instruction& instruction = draft.instructions[index];
    if (!is_followed_late(instruction)) return;
    Checkpoint point(draft, index, draft.live[index].at_next);
    Assembler& code = point.code();
    const Move move = instruction.decoded.mnemonic == ZYDIS_MNEMONIC_ENTER ? Move::filled
                      : stack_change_of(instruction)                       ? Move::marked
                      : grows_stack(draft, index)                          ? Move::allocation
                                                                           : Move::unknown;
    const uint64_t note =
        add_note(draft, {is_red_zone_dead(draft, index, 0) ? 0 : -red_zone}, move);
    point.free_flags();
    code.sub(point.kept(), rsp);
    code.cmp(point.kept(), -most_released_in_line);
    Assembler& cold = cache.cold;
    code.jump_if(Condition::below, cold.here());
    write_hint_stores(point, -red_zone - 4 * bytes_per_store, 4, -1);
    cold.mov(slot::scratch, point.kept());
    if (point.are_flags_saved()) restore_flags(cold, point.spare());
    point.restore_flags();
    write_service_call(cold, draft, move_routine, note);
    cold.jmp(code.here());
}

void open_stack(uint64_t pointer, uint64_t unused_bytes) {
    const uint64_t edge = round_down(pointer, 8) - red_zone_bytes - 8;
    set_hints(edge - unused_bytes, unused_bytes);
    clear_hints(edge, pointer - edge);
}

}  // namespace sonde::translator
