#include "translator/count/block_counters.h"

#include "translator/core/session.h"

namespace sonde::translator {
namespace {

constexpr int bits_per_event = 2;
constexpr uint16_t repeated_bit = 1 << 15;

}  // namespace

uint16_t note_of(const Instruction& instruction) {
    const Flow flow = instruction.flow;
    StaticEvents events{static_cast<uint8_t>(1 + instruction.stub_instructions)};
    const auto count = [&](wire::Counted event) { ++events[static_cast<size_t>(event)]; };
    if (settings.simulates_caches && !instruction.is_repeated) {
        for (const Access& access : instruction.all_accesses()) {
            count(access.reads ? wire::Counted::reads : wire::Counted::writes);
        }
    }
    if (settings.simulates_branches) {
        if (flow == Flow::branch || flow == Flow::counted_branch)
            count(wire::Counted::conditional_branches);
        if (flow == Flow::indirect_call || flow == Flow::indirect_jump)
            count(wire::Counted::indirect_branches);
    }
    uint16_t note = instruction.is_repeated ? repeated_bit : 0;
    for (size_t event = 0; event < events.size(); ++event)
        note |= events[event] << bits_per_event * event;
    return note;
}

StaticEvents events_of(uint16_t note) {
    StaticEvents events{};
    for (size_t event = 0; event < events.size(); ++event) {
        events[event] = note >> bits_per_event * event & ((1 << bits_per_event) - 1);
    }
    return events;
}

bool is_repeated(uint16_t note) { return (note & repeated_bit) != 0; }

bool BlockCounters::has_room() const {
    return block_.first_counter + block_.counter_count + most_block_counters < no_counter;
}

uint32_t BlockCounters::begin(const Draft& draft) {
    is_counted_ = draft.variant == counted_variant;
    block_ = {draft.address(), block_.first_counter + block_.counter_count, 0, 0};
    return is_counted_ ? block_.first_counter : no_counter;
}

void BlockCounters::add_instruction(uint8_t size, uint16_t note) {
    const uint32_t index = block_.instruction_count++;
    costs_[index] = {size, events_of(note)};
    for (size_t event = 0; event < wire::static_event_count; ++event) {
        totals_[index][event] =
            costs_[index].events[event] + (index == 0 ? 0 : totals_[index - 1][event]);
    }
}

uint32_t BlockCounters::add(const wire::CounterMeaning& meaning) {
    if (!is_counted_) return no_counter;
    meanings_[block_.counter_count] = meaning;
    return block_.first_counter + block_.counter_count++;
}

uint32_t BlockCounters::add_exit(uint32_t instruction, bool is_jump) {
    using enum wire::CounterMeaning::Kind;
    return add(
        {is_jump ? jumps : leaves, wire::Counted::instructions, static_cast<uint8_t>(instruction)});
}

uint32_t BlockCounters::add_event(uint32_t instruction, wire::Counted event) {
    return add({wire::CounterMeaning::Kind::event, event, static_cast<uint8_t>(instruction)});
}

void BlockCounters::send_block() {
    if (!is_counted_) return;
    send(wire::MessageKind::block,
         {bytes_of(block_), std::as_bytes(std::span(costs_.data(), block_.instruction_count)),
          std::as_bytes(std::span(meanings_.data(), block_.counter_count))});
}

void BlockCounters::forget_all() {
    send(wire::MessageKind::flush);
    block_ = {};
}

}  // namespace sonde::translator
