#include "translator/count/branch_model.h"

#include "translator/count/slow_path.h"

namespace sonde::translator {
namespace {

using wire::Counted;

constexpr uint32_t history_count = 128;
constexpr uint32_t conditional_rows = 128;
constexpr uint32_t indirect_count = 512;
constexpr uint8_t surely_taken = 3;

// A helper's argument has the counter, and above it the row. A conditional one's outcome is on top.
constexpr int row_shift = 23;
constexpr uint32_t taken_bit = 1 << 30;

uint64_t conditional_offset;
uint64_t indirect_offset;
Code conditional_helper;
Code indirect_helper;

void count_misprediction(Thread& thread, uint32_t argument, Counted event) {
    if ((argument & no_counter) != no_counter) add_events(thread, argument & no_counter, event);
}

// The counter is not yet at the end that the outcome moves it to.
void help_conditional(Thread& thread, uint32_t argument) {
    const bool is_taken = (argument & taken_bit) != 0;
    const uint32_t row = (argument >> row_shift) % conditional_rows;
    auto& counter = *reinterpret_cast<uint8_t*>(thread.memory(
        conditional_offset + row * history_count + counting_of(thread).branch_history));
    if ((counter > surely_taken / 2) != is_taken) {
        count_misprediction(thread, argument, Counted::conditional_mispredictions);
    }
    counter += is_taken ? 1 : -1;
}

void help_indirect(Thread& thread, uint32_t argument) {
    reinterpret_cast<uint64_t*>(thread.memory(indirect_offset))[argument >> row_shift] = thread.pc;
    count_misprediction(thread, argument, Counted::indirect_mispredictions);
}

}  // namespace

void start_branch_model(Assembler& code) {
    conditional_offset = add_tool_memory(conditional_rows * history_count);
    indirect_offset = add_tool_memory(indirect_count * sizeof(uint64_t));
    conditional_helper = write_helper_routine(code, help_conditional);
    indirect_helper = write_helper_routine(code, help_indirect);
}

void write_conditional_check(Draft& draft, uint32_t index, bool is_taken, BlockCounters& counters) {
    Assembler& code = cache.hot;
    const Reg spare = draft.spares[0];
    const Mem history = counting_slot(offsetof(Counting, branch_history));
    const uint32_t row = draft.instructions[index].address % conditional_rows;
    FlagGuard guard(draft, is_taken ? draft.live[index].at_target : draft.live[index].at_next);
    guard.protect();
    code.mov(spare, history, Width::half);
    code.cmp(local(conditional_offset + row * history_count, spare), is_taken ? surely_taken : 0,
             Width::byte);
    code.jump_if(Condition::not_equal, cache.cold.here());
    write_slow_path(spare, conditional_helper,
                    counters.add_event(index, Counted::conditional_mispredictions) |
                        row << row_shift | (is_taken ? taken_bit : 0));
    code.mov(spare, history, Width::half);
    code.lea(spare, {spare, is_taken ? 1 : 0, spare}, Width::half);
    code.bit_and(spare, static_cast<int32_t>(history_count - 1), Width::half);
    code.mov(history, spare, Width::half);
}

void write_indirect_check(Draft& draft, uint32_t index, BlockCounters& counters) {
    const Instruction& instruction = draft.instructions[index];
    const uint32_t row =
        (instruction.stub_instructions != 0 ? instruction.stub_jump : instruction.address) %
        indirect_count;
    cache.hot.mov(Reg::rax, slot::pc);
    cache.hot.cmp(Reg::rax, local(indirect_offset + row * sizeof(uint64_t)));
    cache.hot.jump_if(Condition::not_equal, cache.cold.here());
    write_slow_path(draft.spares[0], indirect_helper,
                    counters.add_event(index, Counted::indirect_mispredictions) | row << row_shift);
}

}  // namespace sonde::translator
