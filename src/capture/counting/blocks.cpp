#include "capture/counting/blocks.h"

#include <absl/hash/hash.h>

#include <algorithm>

#include "capture/counting/tally.h"
#include "symbols/elf_image.h"
#include "symbols/instructions.h"

namespace sonde::capture {
namespace {

using profile::CodeRunId;
using profile::Jump;
using wire::CounterMeaning;
using wire::InstructionCost;

static_assert(alignof(InstructionCost) == 1 && alignof(CounterMeaning) == 1);

constexpr size_t longest_block = 256;  // A CounterMeaning can name no later instruction.
constexpr size_t most_hot_blocks = 4096;
constexpr uint64_t instructions_for_event = 10;  // About what a miss costs.

uint32_t size_of(std::span<const InstructionCost> costs) {
    uint32_t size = 0;
    for (const InstructionCost& cost : costs) size += cost.size;
    return size;
}

}  // namespace

std::span<const InstructionCost> Blocks::costs_of(const Block& block) const {
    return {reinterpret_cast<const InstructionCost*>(&tails_[block.tail]), block.instruction_count};
}

std::span<const CounterMeaning> Blocks::meanings_of(const Block& block) const {
    const InstructionCost* after_costs = costs_of(block).data() + block.instruction_count;
    return {reinterpret_cast<const CounterMeaning*>(after_costs), block.counter_count};
}

bool Blocks::makes_sense(const Block& block) const {
    return std::ranges::count(costs_of(block), 0, &InstructionCost::size) == 0 &&
           std::ranges::all_of(meanings_of(block), [&](const CounterMeaning& meaning) {
               return meaning.kind <= CounterMeaning::Kind::event &&
                      meaning.instruction < block.instruction_count;
           });
}

std::optional<BlockId> Blocks::add(Place place, const wire::BlockMessage& message,
                                   std::string_view tail) {
    if (message.instruction_count == 0 || message.instruction_count > longest_block ||
        message.counter_count == 0 ||
        tail.size() != message.instruction_count * sizeof(InstructionCost) +
                           message.counter_count * sizeof(CounterMeaning)) {
        return std::nullopt;
    }
    const size_t hash = absl::HashOf(place.module, place.offset, tail);
    const auto [entry, is_new] = by_hash_.try_emplace(hash, static_cast<BlockId>(blocks_.size()));
    if (!is_new) {
        const Block& known = blocks_[entry->second];
        if (known.place.module == place.module && known.place.offset == place.offset &&
            known.instruction_count == message.instruction_count &&
            known.counter_count == message.counter_count &&
            tails_.compare(known.tail, tail.size(), tail) == 0) {
            return entry->second;
        }
    }
    const Block block{place, tails_.size(), message.instruction_count, message.counter_count};
    tails_ += tail;
    if (!makes_sense(block)) {
        tails_.resize(block.tail);
        by_hash_.erase(entry);
        return std::nullopt;
    }
    journal_.want_spans(place, size_of(costs_of(block)));
    return blocks_.add(block);
}

void Blocks::split(const Block& block, std::span<const int64_t> changes) {
    runs_.assign(1, {block.instruction_count});
    const std::span<const CounterMeaning> meanings = meanings_of(block);
    for (size_t i = 0; i < meanings.size(); ++i) {
        if (meanings[i].kind == CounterMeaning::Kind::event) continue;
        const uint32_t end = meanings[i].instruction + 1;
        auto run = std::ranges::lower_bound(runs_, end, {}, &Run::end);
        if (run->end != end) run = runs_.insert(run, {end});
        const bool is_jump = meanings[i].kind == CounterMeaning::Kind::jumps;
        run->leaves = wrapping_sum(run->leaves, changes[i]);
        if (is_jump) run->jumps = wrapping_sum(run->jumps, changes[i]);
        run->can_jump |= is_jump;
        run->can_go_on |= !is_jump || end != block.instruction_count;
    }
}

// Moves `place` past the run. `unseen_jump` is for code that is in no file.
CodeRunId Blocks::write_run(Place& place, std::span<const InstructionCost> costs,
                            Jump unseen_jump) {
    store::Batch& batch = journal_.batch();
    for (const auto& [size, events] : costs) {
        batch.instructions.push_back({size, events[0], events[1], events[2], events[3], events[4]});
    }
    const uint64_t start = std::exchange(place.offset, place.offset + size_of(costs));
    symbols::DecodedJump jump{unseen_jump};
    if (place.module->file) {
        const uint8_t last = costs.back().size;
        jump = symbols::decode_jump(
            symbols::slice(place.module->file->image().bytes(), place.offset - last, last));
    }
    batch.code_runs.push_back({journal_.module_id(*place.module), start,
                               static_cast<uint32_t>(costs.size()), jump.kind, jump.distance});
    return CodeRunId{run_count_++};
}

void Blocks::count(BlockId id, std::span<const int64_t> changes, profile::Time time,
                   profile::ThreadId thread) {
    Block& block = blocks_[id];
    split(block, changes);
    if (!block.first_run) {
        block.first_run = CodeRunId{run_count_};
        Place place = block.place;
        uint32_t start = 0;
        for (const Run& run : runs_) {
            const Jump jump = run.can_go_on ? Jump::conditional : Jump::direct;
            write_run(place, costs_of(block).subspan(start, run.end - start),
                      run.can_jump ? jump : Jump::none);
            start = run.end;
        }
    }
    const auto id_of = [&](size_t run) {
        return static_cast<CodeRunId>(base::index(*block.first_run) + run);
    };
    store::Batch& batch = journal_.batch();
    int64_t entries = 0;
    uint64_t weight = 0;
    for (const Run& run : runs_) {
        entries = wrapping_sum(entries, run.leaves);
        weight += static_cast<uint64_t>(run.leaves) * run.end;
    }
    for (size_t i = 0; i < runs_.size(); ++i) {
        if (entries != 0)
            batch.executions.push_back({time, thread, id_of(i), entries, runs_[i].jumps});
        entries = wrapping_difference(entries, runs_[i].leaves);
    }
    const std::span<const CounterMeaning> meanings = meanings_of(block);
    for (size_t i = 0; i < meanings.size(); ++i) {
        const auto [kind, event, instruction] = meanings[i];
        if (kind != CounterMeaning::Kind::event || changes[i] == 0) continue;
        const auto metric = metrics_.of_event(event);
        if (!metric) continue;
        const size_t run =
            std::ranges::upper_bound(runs_, instruction, {}, &Run::end) - runs_.begin();
        const uint32_t position = instruction - (run != 0 ? runs_[run - 1].end : 0);
        batch.instruction_events.push_back(
            {time, thread, id_of(run), position, *metric, changes[i]});
        weight += static_cast<uint64_t>(changes[i]) * instructions_for_event;
    }
    if (block.place.module->file) {
        hot_.push_back({block.place.module, block.place.offset, static_cast<int64_t>(weight)});
    }
}

std::optional<CodeRunId> Blocks::start_of(BlockId id, uint32_t instruction_count) {
    const Block& block = blocks_[id];
    if (instruction_count == 0 || instruction_count > block.instruction_count) return std::nullopt;
    const auto [entry, is_new] = starts_.try_emplace({id, instruction_count});
    if (is_new) {
        Place place = block.place;
        entry->second = write_run(place, costs_of(block).first(instruction_count), Jump::none);
    }
    return entry->second;
}

void Blocks::note_hottest() {
    if (hot_.size() > most_hot_blocks) {
        std::ranges::nth_element(hot_, hot_.begin() + most_hot_blocks, std::greater(),
                                 &HotCode::weight);
        hot_.resize(most_hot_blocks);
    }
    for (const HotCode& code : hot_) journal_.note_hot(code);
    hot_.clear();
}

}  // namespace sonde::capture
