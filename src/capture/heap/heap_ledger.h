// One process image's live blocks: pairs each free with its allocation.
#pragma once

#include <cstdint>
#include <span>

#include "capture/heap/block_table.h"
#include "capture/heap/step_writer.h"
#include "wire/session.h"

namespace sonde::capture {

struct HeapEvent {
    // As wire::Kind describes them.
    enum class Kind : uint8_t { allocate, free, hold, reallocate, free_held, keep_held };

    uint64_t address = 0;
    uint64_t size = 0;
    uint32_t site = 0;    // From `HeapLedger::add_site`.
    uint16_t thread = 0;  // Any number that tells the running threads apart.
    Kind kind = Kind::allocate;
};

// Where events are a sample, each block counts for all those that it stands for.
struct HeapSampling {
    uint64_t mean_bytes = 0;  // 0 if every allocation is seen.
    wire::SampleFilter* filter = nullptr;
};

class HeapLedger {
public:
    // Each of the first `exact_events` events is a step of its own.
    HeapLedger(Journal& journal, profile::ProcessId process, profile::Time start,
               uint32_t exact_events, HeapSampling sampling = {});
    HeapLedger(const HeapLedger&) = delete;
    HeapLedger& operator=(const HeapLedger&) = delete;
    ~HeapLedger();

    uint32_t add_site(profile::SiteId id) { return steps_.add_site(id); }

    void apply(std::span<const HeapEvent> events, profile::Time now);

    // Writes all that has happened since the last step.
    void close_step();
    void close_step_if_due(profile::Time now) {
        if (steps_.is_step_due(now)) close_step();
    }

    // Visits every live block, other than those within a realloc.
    template <class Visit>
    void for_each_block(Visit visit) const {
        if (newest_.address != 0) visit(newest_);
        blocks_.for_each(visit);
    }
    // Every large block, and a random thousand or so of the others.
    std::vector<Block> some_blocks() const;
    bool is_within_realloc() const;

    const StepWriter& steps() const { return steps_; }
    StepWriter& steps() { return steps_; }
    uint64_t allocations() const { return allocations_; }
    // Of blocks that were never seen: from before a fork or an attach, or not blocks at all.
    uint64_t unknown_frees() const { return sampling_.mean_bytes == 0 ? unknown_frees_ : 0; }
    // Whether an address has been handed out again while it seemed to be in use.
    bool has_unseen_frees() const { return has_unseen_frees_; }
    uint32_t exact_events_left() const { return exact_events_; }

private:
    struct HeldBlock {
        Block block;
        bool was_newest = false;
    };

    void apply(const HeapEvent& event);
    void allocate(const HeapEvent& event);
    void free(uint64_t address);
    void hold(const HeapEvent& event);
    void settle_held(const HeapEvent& event);
    void count_free(const Block& block, bool is_temporary);
    void shelve_newest();
    StepWriter::Amount estimate(const Block& block) const;

    StepWriter steps_;
    HeapSampling sampling_;
    BlockTable blocks_;
    // The latest event's block, if that was an allocation. A temporary never enters the table.
    Block newest_;
    absl::flat_hash_map<uint16_t, HeldBlock> held_;
    uint64_t random_ = 0;
    uint32_t milliseconds_ = 0;
    uint32_t exact_events_;
    uint64_t allocations_ = 0;
    uint64_t unknown_frees_ = 0;
    bool has_unseen_frees_ = false;
};

}  // namespace sonde::capture
