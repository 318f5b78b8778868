// A heap over time, in a bounded number of snapshots, chosen as Massif defines them.
//
// Every change gets a snapshot until there are too many. Then half are dropped, so that the rest
// are evenly spread, and from there on changes get one only as often as those. The peak is looked
// for just before the heap shrinks, and at the end.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "cli/check/choices.h"

namespace sonde::cli {

struct HeapSnapshot {
    enum class Kind : uint8_t { empty, detailed, peak };

    int64_t time = 0;
    int64_t useful = 0;
    int64_t extra = 0;
    Kind kind = Kind::empty;
    std::vector<std::pair<uint32_t, int64_t>> sites;  // Their useful bytes, unless it is `empty`.
};

class HeapHistory {
public:
    struct Block {
        uint32_t site = 0;
        int64_t useful = 0;
        int64_t extra = 0;
    };

    explicit HeapHistory(const MassifChoices& choices) : choices_(&choices), snapshots_(1) {}

    // With both blocks, it is a reallocation. `now` is ignored if time is counted in bytes.
    void change(int64_t now, const std::optional<Block>& freed,
                const std::optional<Block>& allocated);

    // Ends with the heap as it was after its last change.
    std::vector<HeapSnapshot> finish();

private:
    void add(const Block& block, int sign);
    bool is_new_peak() const;
    void take_peak();
    void take_snapshot();
    HeapSnapshot current(HeapSnapshot::Kind kind) const;
    void keep(HeapSnapshot snapshot);
    void drop_half();

    const MassifChoices* choices_;
    std::vector<HeapSnapshot> snapshots_;
    absl::flat_hash_map<uint32_t, int64_t> sites_;  // Only those that hold something.
    int64_t time_ = 0;
    int64_t useful_ = 0;
    int64_t extra_ = 0;
    int64_t peak_ = 0;
    int64_t spacing_ = 0;
    uint32_t since_detailed_ = 1;
    bool has_unseen_change_ = false;
};

}  // namespace sonde::cli
