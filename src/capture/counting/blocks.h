// The blocks of the whole recording. One that several images have, or that was translated again, is
// held once. It is written as runs, which end at its exits, when it first has a count.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <span>

#include "base/table.h"
#include "capture/counting/count_metrics.h"

namespace sonde::capture {

enum class BlockId : uint32_t {};

class Blocks {
public:
    Blocks(Journal& journal, const CountMetrics& metrics) : journal_(journal), metrics_(metrics) {}

    // `tail` is the message's. Empty if they make no sense.
    std::optional<BlockId> add(Place place, const wire::BlockMessage& message,
                               std::string_view tail);

    // Writes the rows for a change to each of a block's counters.
    void count(BlockId id, std::span<const int64_t> changes, profile::Time time,
               profile::ThreadId thread);

    // The run of a block's first instructions, unless it has fewer or they are none.
    std::optional<profile::CodeRunId> start_of(BlockId id, uint32_t instruction_count);

    // Tells the namer of the blocks that have cost most since the last call.
    void note_hottest();

private:
    struct Block {
        Place place;
        size_t tail = 0;  // In `tails_`.
        uint16_t instruction_count = 0;
        uint16_t counter_count = 0;
        std::optional<profile::CodeRunId> first_run;
    };

    // Some instructions of a block, up to one after which it can be left.
    struct Run {
        uint32_t end = 0;
        int64_t leaves = 0;  // In any way.
        int64_t jumps = 0;
        bool can_jump = false;
        bool can_go_on = false;
    };

    std::span<const wire::InstructionCost> costs_of(const Block& block) const;
    std::span<const wire::CounterMeaning> meanings_of(const Block& block) const;
    bool makes_sense(const Block& block) const;
    void split(const Block& block, std::span<const int64_t> changes);
    profile::CodeRunId write_run(Place& place, std::span<const wire::InstructionCost> costs,
                                 profile::Jump unseen_jump);

    Journal& journal_;
    const CountMetrics& metrics_;
    base::Table<BlockId, Block> blocks_;
    std::string tails_;
    absl::flat_hash_map<size_t, BlockId> by_hash_;
    absl::flat_hash_map<std::pair<BlockId, uint32_t>, profile::CodeRunId> starts_;
    uint32_t run_count_ = 0;
    std::vector<Run> runs_;  // Of the block that was last split.
    std::vector<HotCode> hot_;
};

}  // namespace sonde::capture
