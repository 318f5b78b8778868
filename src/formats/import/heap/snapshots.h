// A heap that is known only at some moments, and by stack only at some of those.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "formats/import/builder.h"

namespace sonde::formats {

struct HeapSnapshot {
    profile::Time time = 0;
    uint64_t bytes = 0;
    uint64_t extra = 0;
    uint64_t stacks = 0;
    // Empty unless it is detailed. They add up to no more than `bytes`.
    std::vector<std::pair<profile::StackId, uint64_t>> holders;
};

// A frame that stands for no code.
profile::FrameId add_label_frame(Builder& builder, std::string text);

// Makes a step of each snapshot, for the builder's one process. The bytes of a snapshot that is not
// detailed are on the empty stack.
void add_snapshot_steps(Builder& builder, std::vector<HeapSnapshot> snapshots);

}  // namespace sonde::formats
