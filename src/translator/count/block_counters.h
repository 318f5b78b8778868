// The counters of the block that is being translated, and its description for the recorder.
#pragma once

#include "translator/core/draft.h"
#include "translator/count/state.h"

namespace sonde::translator {

using StaticEvents = std::array<uint8_t, wire::static_event_count>;

// An instruction's events and whether it repeats, as a Place's note.
uint16_t note_of(const Instruction& instruction);
StaticEvents events_of(uint16_t note);
bool is_repeated(uint16_t note);

class BlockCounters {
public:
    bool has_room() const;
    // Returns the first counter.
    uint32_t begin(const Draft& draft);
    void add_instruction(uint8_t size, uint16_t note);

    // Both give `no_counter` in a block that does not count. Otherwise counters follow one another.
    uint32_t add_exit(uint32_t instruction, bool is_jump);
    uint32_t add_event(uint32_t instruction, wire::Counted event);

    // Of a run that ends after that instruction.
    const StaticEvents& total_through(uint32_t instruction) const { return totals_[instruction]; }

    void send_block();
    void forget_all();

private:
    static constexpr size_t most_block_counters = 16 * most_block_instructions;

    uint32_t add(const wire::CounterMeaning& meaning);

    bool is_counted_ = false;
    wire::BlockMessage block_{};
    std::array<wire::InstructionCost, most_block_instructions> costs_{};
    std::array<StaticEvents, most_block_instructions> totals_{};
    std::array<wire::CounterMeaning, most_block_counters> meanings_{};
};

}  // namespace sonde::translator
