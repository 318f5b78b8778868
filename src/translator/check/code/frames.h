// Reads from a block's instructions what they do to the stack.
#pragma once

#include <optional>

#include "translator/core/draft.h"
#include "translator/core/thread.h"

namespace sonde::translator {

inline constexpr auto red_zone = static_cast<int32_t>(red_zone_bytes);

// Relative to rsp.
struct FrameRange {
    int32_t start;
    int32_t size;
};

// What the instruction adds to rsp, unless that is known only when it runs.
std::optional<int32_t> stack_change_of(const Instruction& instruction);

// Whether nothing below rsp can be in use. Code that has data in the red zone moves rsp past all of
// it, or has stored that data just before.
bool is_red_zone_dead(const Draft& draft, uint32_t index, int32_t growth);

// As alloca does: by arithmetic on rsp, or on a copy of it.
bool grows_stack(const Draft& draft, uint32_t index);

// What becomes undefined before the block, and before one of its instructions. Often nothing.
FrameRange undefined_at_entry(const Draft& draft);
FrameRange range_to_undefine(const Draft& draft, uint32_t index);

}  // namespace sonde::translator
